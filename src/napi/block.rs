//! A building block in a slot, for the steps of plans.

use super::device::Device;
use super::slots::{Contents, fill};
use super::words::malformed;
use super::{Status, guarded};
use crate::runtime::{Block, BlockKind};
use napi::Result;
use napi_derive::napi;

#[napi]
pub fn create_block(id: u32, name: String, device: &Device, may_fall_back: bool) -> Result<(), Status> {
    guarded(|| {
        let kind = match &*name {
            "scan" => BlockKind::Scan { is_exclusive: false },
            "exclusiveScan" => BlockKind::Scan { is_exclusive: true },
            "sort" => BlockKind::Sort,
            "argsort" => BlockKind::Argsort,
            "filter" => BlockKind::Filter,
            "topK" => BlockKind::TopK,
            _ => return Err(malformed()),
        };
        fill(id, Contents::Block(Block { kind, device: device.device, may_fall_back }));
        Ok(())
    })
}
