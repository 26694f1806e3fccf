//! What a call runs, and with what. Steps 2 and 3 both ask here, so they cannot disagree.

use super::Shapes;
use super::frames::{Code, FrameId};
use super::lookup::{Found, MOST_PROTOTYPES};
use super::number::Number;
use super::shape::*;
use super::sites::Class;
use super::things::Thing;
use crate::compiler::Format;
use crate::compiler::front::builtins::{Builtin, takes_any_count};
use crate::compiler::front::given::Given;
use crate::compiler::front::module::UnitId;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::untyped::{Call, CallForm, Key, Name, Reg};

/// A length that comes from an argument is built into the program up to here, where nothing asks for more.
const LONGEST_PINNED: f64 = 16.0;
/// The same for `...`, which has no other way.
const LONGEST_SPREAD: f64 = 256.0;

/// A class of array, and the format of its elements if it is a typed one.
type MadeArray = (Tag, Option<Format>);

pub enum Target {
    /// Inlines the function of this tag.
    Inline(Tag, Receiver),
    Builtin(Builtin),
    /// Makes an array of the length that its argument gives, or else of its arguments.
    Array {
        format: Option<Format>,
        takes_length: bool,
    },
    /// A build tool's helper.
    FirstArgument,
}

/// What `this` is in a call.
pub enum Receiver {
    Kernel,
    /// The function that the text calls.
    Callee,
    /// A new object.
    Fresh,
    /// The call's own, which then has this shape.
    Object(Shape),
}

impl Shapes<'_> {
    pub fn code_of(&self, function: Tag) -> Option<Code> {
        match self.thing(function)? {
            Thing::Function(unit) => Some(Code { unit, function: None }),
            Thing::Site(site) if let Class::Closure { code, .. } = self.sites[site].class => Some(code),
            Thing::Given(id) if let Given::Object(object) = &self.node(id).given => {
                Some(Code { unit: UnitId::Outer(object.function?), function: None })
            }
            _ => None,
        }
    }

    /// `callee` is one of the things that the call's callee may be.
    pub fn target(
        &self,
        frame: FrameId,
        call: &Call,
        is_new: bool,
        callee: Tag,
        arguments: &[Shape],
    ) -> Result<Target, Problem> {
        let is_length = matches!(arguments, [only] if only.has(NUMBER) && only.things().is_empty());
        Ok(match self.thing(callee) {
            Some(Thing::Missing(_)) if call.form == CallForm::MaybeHelper && self.could_be_helper(arguments) => {
                Target::FirstArgument
            }
            Some(Thing::Builtin(Builtin::ArrayClass("Array"))) => {
                Target::Array { format: None, takes_length: is_length }
            }
            Some(Thing::Builtin(Builtin::ArrayClass(name))) if is_new => match arguments {
                [source] if !source.things().is_empty() => {
                    Target::Inline(self.library("copyOf").tags[0], Receiver::Callee)
                }
                [] | [_] => Target::Array { format: Format::named(name), takes_length: true },
                _ => {
                    return Err(Problem::unsupported("views of a buffer", "Give the array's length, or its elements."));
                }
            },
            Some(Thing::Builtin(builtin))
                if builtin.is_callable() && !is_new && !matches!(builtin, Builtin::ArrayClass(_)) =>
            {
                Target::Builtin(builtin)
            }
            _ if self.code_of(callee).is_none() => {
                let what = match (&call.form, callee) {
                    (CallForm::Method(name), ..=NULL) => format!("`{name}`, which is not there"),
                    _ => self.describe(callee),
                };
                let text = if is_new { format!("this uses `new` on {what}") } else { format!("this calls {what}") };
                return Err(self.misuse(
                    callee,
                    text,
                    if is_new { "Use a class." } else { "Only functions can be called." },
                ));
            }
            _ if is_new => Target::Inline(callee, Receiver::Fresh),
            _ => Target::Inline(callee, self.receiver(frame, call, callee)),
        })
    }

    /// The helpers take a function and its name, or an array and a count.
    fn could_be_helper(&self, arguments: &[Shape]) -> bool {
        let [first, second] = arguments else { return false };
        first
            .defined()
            .iter()
            .all(|tag| if second.has(NUMBER) { self.is_array(*tag) } else { self.code_of(*tag).is_some() })
    }

    fn receiver(&self, frame: FrameId, call: &Call, callee: Tag) -> Receiver {
        let Some(this) = call.this.map(|this| self.shape(frame, this)) else { return Receiver::Kernel };
        let unit = self.code_of(callee).map(|code| code.unit);
        // An added function has the kernel's `this` wherever it is found, and so has one that is kept in an array.
        let is_owner = |tag: Tag| match (self.thing(tag), unit) {
            (Some(Thing::Missing(_)), _) | (Some(Thing::Given(_)), Some(UnitId::Added(_) | UnitId::SubKernel(_))) => {
                false
            }
            (_, Some(UnitId::Library(_))) => tag > NULL,
            _ => tag > NULL && !self.is_array(tag),
        };
        let this = match &call.form {
            CallForm::Method(name) => this.retaining(|tag| is_owner(tag) && self.may_hold(tag, name, callee, 0)),
            _ => this.retaining(is_owner),
        };
        if this.is_empty() { Receiver::Kernel } else { Receiver::Object(this) }
    }

    /// Whether `object[name]` may be `method`. In `shape.area()`, a circle's method then gets only circles.
    fn may_hold(&self, object: Tag, name: &Name, method: Tag, depth: usize) -> bool {
        let key = Key::Field(name.clone());
        let holds = |shape: &Shape| shape.things().iter().any(|tag| *tag == method || self.is_getter(*tag));
        match self.find(object, &key, false) {
            Ok(Found::Slot(site)) => {
                let prototype = self.prototype(object);
                let is_inherited = || match prototype.things() {
                    [] => self.inherited(object, &key).is_ok_and(|shape| holds(&shape)),
                    tags => {
                        depth < MOST_PROTOTYPES && tags.iter().any(|tag| self.may_hold(*tag, name, method, depth + 1))
                    }
                };
                let own = self.slot(site, &key);
                holds(&own) || (own.has(HOLE) && is_inherited())
            }
            Ok(Found::Given(id)) => self.given_shape(id).is_ok_and(|shape| holds(&shape)),
            Ok(Found::Fixed(shape)) => holds(&shape),
            found => found.is_ok(),
        }
    }

    pub fn spread_length(&self, array: &Shape) -> Result<Number, Problem> {
        array.defined().iter().try_for_each(|tag| self.length(*tag).map(drop))?;
        let length = self
            .common_length(array, true)
            .filter(|length| length.hi <= LONGEST_SPREAD || (length.params.is_empty() && length.hi < 1e5));
        length.ok_or_else(|| {
            let construct = format!(
                "spreading {}, whose length is not known or is over {LONGEST_SPREAD}, into this call",
                self.describe_shape(array)
            );
            Problem::unsupported(&construct, "Pass the array itself.")
        })
    }

    /// Answers `Inst::NeedsLoop`.
    pub fn needs_loop(&self, frame: FrameId, callee: Option<Reg>, arrays: &[Reg]) -> bool {
        let takes_one_at_a_time = |tag: &Tag| match self.thing(*tag) {
            Some(Thing::Builtin(Builtin::Function(name))) => takes_any_count(name),
            _ => self.library("list_push").has(*tag),
        };
        let is_short = |array: &Reg| {
            let length = self.common_length(self.shape(frame, *array), false);
            length.is_some_and(|length| match callee {
                // A loop serves rows of any length with one program.
                Some(_) => length.params.is_empty() && length.hi <= LONGEST_PINNED,
                None => length.hi <= LONGEST_SPREAD,
            })
        };
        let are_arrays =
            arrays.iter().all(|array| self.shape(frame, *array).defined().iter().all(|tag| self.is_array(*tag)));
        are_arrays
            && callee.is_none_or(|callee| self.shape(frame, callee).defined().iter().all(takes_one_at_a_time))
            && !arrays.iter().all(is_short)
    }

    /// The length of a new array. Unless it `is_fixed`, a long one that comes from an argument is left to the run.
    pub fn new_length(&self, length: &Shape, is_fixed: bool) -> Result<Number, Problem> {
        let number = if length.tags[..] == [UNDEFINED] { Number::exactly(0.0) } else { length.as_number() };
        match number.exact() {
            Some(exact) if exact < 0.0 || exact.fract() != 0.0 => {
                Err(Problem::new(format!("{exact} is not the length of an array"), "Use a whole number."))
            }
            Some(exact) if is_fixed || number.params.is_empty() || exact <= LONGEST_PINNED => Ok(number),
            _ => Ok(Number::count()),
        }
    }

    /// The arguments of `$make`: its length, and the format for each class that it may be given.
    pub fn made_arrays(&self, arguments: &[Shape]) -> Result<(Number, Vec<MadeArray>), Problem> {
        let is_fixed = arguments.get(2).is_some_and(|flag| flag.number.exact() == Some(1.0));
        let format = |tag: &Tag| match self.thing(*tag) {
            Some(Thing::Builtin(Builtin::ArrayClass(name))) => (*tag, Format::named(name)),
            _ => (*tag, None),
        };
        Ok((self.new_length(&arguments[1], is_fixed)?, arguments[0].tags.iter().map(format).collect()))
    }

    /// The fields that `...source` copies, each with whether all that `source` may be has it.
    pub fn copied_fields(&self, source: &Shape, except: &[Name]) -> Result<Vec<(Name, bool)>, Problem> {
        let names_of = |tag: &Tag| {
            let is_whole = !matches!(self.given(*tag), Some(Given::Object(object)) if !object.is_whole);
            let text = || format!("a kernel cannot take all the fields of {}", self.describe(*tag));
            self.own_names(*tag).filter(|_| is_whole).ok_or_else(|| Problem::new(text(), "Name each field."))
        };
        let each: Vec<Vec<Name>> = source.things().iter().map(names_of).collect::<Result<_, _>>()?;
        let mut names: Vec<&Name> =
            each.iter().flatten().filter(|name| !except.contains(name) && !name.starts_with('#')).collect();
        names.sort();
        names.dedup();
        let is_everywhere = |name: &Name| each.len() == source.tags.len() && each.iter().all(|own| own.contains(name));
        Ok(names.into_iter().map(|name| (name.clone(), is_everywhere(name))).collect())
    }
}
