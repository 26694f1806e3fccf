//! Calls of what is built in, and of GLSL functions.

use super::Emitter;
use super::arrays::Indexing;
use super::faults::Outcome;
use super::values::Val;
use crate::compiler::front::builtins::{self, Builtin};
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::ir::{Extent, NativeFunction, NativeType, Op, ParamId, Scalar, Term};

/// A bijection on 32 bits in which every input bit changes every output bit half of the time.
fn scramble(bits: Term<'_>) -> Term<'_> {
    let bits = (bits ^ bits.shr_unsigned(16)) * 0x7feb352d;
    let bits = (bits ^ bits.shr_unsigned(15)) * 0x846ca68b_u32 as i32;
    bits ^ bits.shr_unsigned(16)
}

impl<'a> Emitter<'a> {
    pub(super) fn thread(&self, axis: usize) -> Term<'a> {
        self.b.apply(Op::Thread(axis), &[])
    }

    pub(super) fn output_size(&self, axis: usize) -> Term<'a> {
        self.b.extent(Extent::Param(ParamId::OUTPUT_SIZE[axis]))
    }

    pub(super) fn cell_number(&self) -> Term<'a> {
        (self.thread(2) * self.output_size(1) + self.thread(1)) * self.output_size(0) + self.thread(0)
    }

    pub(super) fn numbers(&mut self, values: &[Val<'a>]) -> Outcome<Vec<Term<'a>>> {
        values.iter().map(|value| self.number(value)).collect()
    }

    pub(super) fn call_builtin(&mut self, builtin: Builtin, arguments: &[Val<'a>]) -> Outcome<Val<'a>> {
        let (b, shapes, nothing) = (self.b, self.shapes, Shape::of(UNDEFINED));
        let first = arguments.first().cloned().unwrap_or(Val::undefined(b));
        Ok(match builtin {
            Builtin::Function(name) => {
                let used = &arguments[..builtins::arguments_used(name, arguments.len())];
                builtins::apply(b, name, &self.numbers(used)?).into()
            }
            Builtin::NumberTest(name) => (first.is(NUMBER) & builtins::apply(b, name, &[first.number])).into(),
            Builtin::Number if arguments.is_empty() => b.constant(0.0).into(),
            Builtin::Number => self.number(&first)?.into(),
            Builtin::Boolean => self.is_truthy(&first).into(),
            Builtin::Random => self.random().into(),
            Builtin::IsArray => first.is_any(|tag| shapes.is_array(tag) && shapes.format_of(tag).is_none()).into(),
            Builtin::Color => self.color(arguments).map(|()| Val::undefined(b))?,
            Builtin::Log => self.log(arguments).map(|()| Val::undefined(b))?,
            Builtin::Atomic(name) => self.atomic(name, arguments)?,
            Builtin::Scatter(name) => self.scatter(name, arguments)?,
            Builtin::Native(index) => self.call_native(index, arguments)?,
            Builtin::IsHole => {
                let index = arguments[1].number.unary(Op::Index);
                let tags: Vec<Tag> =
                    first.shape.things().iter().copied().filter(|tag| shapes.may_have_holes(*tag)).collect();
                let cases = self.each_tag(&first, &tags, |this, tag| {
                    Ok(this.element(&first, tag, index, Indexing::default())?.is(HOLE))
                })?;
                cases.into_iter().fold(b.constant(false), |any, (is_it, is_hole)| any | (is_it & is_hole)).into()
            }
            Builtin::Make => {
                let (_, classes) =
                    shapes.made_arrays(&arguments.iter().map(|argument| argument.shape.clone()).collect::<Vec<_>>())?;
                let sites =
                    classes.into_iter().map(|(class, _)| (first.is(class), shapes.site_at(self.at, class))).collect();
                let length = self.number(&arguments[1])?;
                self.branch(sites, self.result_shape(), |this, site| this.new_array(site, length, None))?
            }
            Builtin::Resize => {
                let sites = self.each_tag(&first, first.shape.defined(), |this, tag| this.own_site(tag))?;
                self.branch(sites, &nothing, |this, site| {
                    this.resize(&first, site, arguments[1].number);
                    Ok(Val::undefined(b))
                })?
            }
            Builtin::Window => {
                let site = shapes.site_at(self.at, HOLE);
                let window = self.allocate(site)?;
                window_keys().iter().zip(arguments).for_each(|(key, part)| self.write_slot(&window, site, key, part));
                window
            }
            _ => unreachable!("`{}` is no function", builtin.name()),
        })
    }

    /// A hash of the seed, the cell and the count of its draws, so it is the same however cells are scheduled.
    fn random(&self) -> Term<'a> {
        let [cell_seed, draw_seed] = ParamId::RANDOM_SEED.map(|seed| self.b.extent(Extent::Param(seed)));
        let cell = self.cell_number();
        let draw = self.b.get(self.random_draws);
        self.b.set(self.random_draws, draw + 1);
        // 24 bits are exact in float32, and so never round up to 1.
        scramble(scramble(cell + cell_seed) + scramble(draw + draw_seed)).shr_unsigned(8).convert(Scalar::F64)
            * 2f64.powi(-24)
    }

    /// The components of `value`, column by column.
    fn components(&mut self, value: &Val<'a>, sizes: &[usize], scalar: Scalar) -> Outcome<Vec<Term<'a>>> {
        let Some((size, inner)) = sizes.split_first() else {
            return Ok(vec![match scalar {
                Scalar::Bool => self.is_truthy(value),
                Scalar::I32 => self.number(value)?.unary(Op::Wrap),
                _ => self.number(value)?.convert(scalar),
            }]);
        };
        let mut components = Vec::new();
        for position in 0..*size {
            let (index, indexing) =
                (self.b.constant(position as i32), Indexing { about: Some("the array"), ..Indexing::default() });
            let items =
                self.each_tag(value, &value.shape.tags, |this, tag| this.element(value, tag, index, indexing))?;
            let item = self.select(items);
            components.extend(self.components(&item, inner, scalar)?);
        }
        Ok(components)
    }

    fn call_native(&mut self, source: usize, arguments: &[Val<'a>]) -> Outcome<Val<'a>> {
        let (b, native) = (self.b, self.shapes.module.natives[source].function()?);
        let NativeFunction { name, params, result } = native.clone();
        if params.len() != arguments.len() {
            let text = format!("`{name}` takes {} arguments, not {}", params.len(), arguments.len());
            return Err(Problem::new(text, "Pass one argument for each GLSL parameter.").into());
        }
        let function = b.edit_interface(|interface| {
            interface.natives.iter().position(|known| known.name == name).unwrap_or_else(|| {
                interface.natives.push(native);
                interface.natives.len() - 1
            })
        });
        let mut args = Vec::new();
        for (argument, NativeType { scalar, rows, columns }) in arguments.iter().zip(params) {
            let sizes: Vec<usize> = [columns, rows].into_iter().filter(|size| *size > 1).collect();
            args.extend(self.components(argument, &sizes, scalar)?.iter().map(|component| component.value));
        }
        let mut values: Vec<Val> = b.native(function, args).into_iter().map(|value| b.term(value).into()).collect();
        if result.rows > 1 {
            values = (1..)
                .zip(values.chunks(result.rows))
                .map(|(variant, column)| self.make(variant, column.to_vec()))
                .collect::<Outcome<_>>()?;
        }
        if values.len() > 1 { self.make(HOLE, values) } else { Ok(values.remove(0)) }
    }
}
