//! What EGL says of a device before it is opened, and which devices `CUDA_VISIBLE_DEVICES` leaves.

#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub name: Option<String>,
    /// As `nvidia-smi -L` prints it.
    pub uuid: Option<String>,
    /// Such as `0000:3b:00.0`.
    pub pci_address: Option<String>,
    pub is_cuda_device: bool,
    /// Whether it is Mesa's device for rendering without a GPU driver. Under WSL2, that does reach a GPU.
    pub is_mesa_software: bool,
}

impl Identity {
    pub fn id(&self) -> Option<&str> {
        self.uuid.as_deref().or(self.pci_address.as_deref())
    }

    pub fn has_id(&self, id: &str) -> bool {
        let without_prefix = self.uuid.as_ref().and_then(|uuid| uuid.strip_prefix("GPU-"));
        [self.uuid.as_deref(), without_prefix, self.pci_address.as_deref()]
            .into_iter()
            .flatten()
            .any(|own| own.eq_ignore_ascii_case(id))
    }
}

pub fn uuid_text(bytes: [u8; 16]) -> String {
    let digits = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("GPU-{}", [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-"))
}

/// The positions of the devices to use, in order. EGL ignores the variable, though schedulers hand out GPUs by it.
/// As for CUDA, `list` has indices or the starts of UUIDs, and ends at an entry that names nothing. Indices follow
/// the PCI addresses, as `nvidia-smi`'s do. Other makers' devices all stay.
pub fn visible(devices: &[&Identity], list: Option<&str>) -> Vec<usize> {
    let Some(list) = list else { return (0..devices.len()).collect() };
    let (mut cuda, others): (Vec<usize>, Vec<usize>) =
        (0..devices.len()).partition(|position| devices[*position].is_cuda_device);
    cuda.sort_by_key(|position| &devices[*position].pci_address);
    let find = |entry: &str| match entry.parse::<usize>() {
        Ok(index) => cuda.get(index).copied(),
        Err(_) if entry.starts_with("GPU-") => cuda
            .iter()
            .copied()
            .find(|position| devices[*position].uuid.as_ref().is_some_and(|uuid| uuid.starts_with(entry))),
        Err(_) => None,
    };
    list.split(',').map(str::trim).map_while(find).chain(others).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn card(byte: u8, pci_address: &str) -> Identity {
        Identity {
            uuid: Some(uuid_text([byte; 16])),
            pci_address: Some(pci_address.into()),
            is_cuda_device: true,
            ..Identity::default()
        }
    }

    #[test]
    fn a_device_answers_to_its_uuid_and_its_address() {
        let card = card(0xab, "0000:3b:00.0");
        assert_eq!(card.id(), Some("GPU-abababab-abab-abab-abab-abababababab"));
        assert!(["ABABABAB-abab-abab-abab-abababababab", "0000:3B:00.0"].iter().all(|id| card.has_id(id)));
        assert!(!card.has_id("abab"));
    }

    #[test]
    fn cuda_visible_devices_picks_and_orders_only_nvidias() {
        let devices = [&card(1, "0000:86:00.0"), &Identity::default(), &card(2, "0000:3b:00.0")];
        assert_eq!(visible(&devices, None), [0, 1, 2]);
        let cases = [
            ("0", &[2, 1][..]),
            ("1, 0", &[0, 2, 1]),
            ("GPU-0101", &[0, 1]),
            ("1,7,0", &[0, 1]),
            ("", &[1]),
            ("-1", &[1]),
        ];
        for (list, expected) in cases {
            assert_eq!(visible(&devices, Some(list)), expected, "{list}");
        }
    }
}
