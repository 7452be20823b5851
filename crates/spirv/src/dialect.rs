//! The operations of the dialect, as `tables/operations.txt` describes them.

use std::ops::Range;

use crate::grammar::{Count, Entry, Table};
use crate::ir::Name;
use crate::tables::{
    CLASSES, OP_OF_INSTRUCTION, OPS, PROPERTIES, SHAPES, SLOTS, STEPS, TableRange, Text, WORDS,
    name, op, opcode,
};

/// What the names of the extension's operations and types start with.
pub const EXTENSION: &str = "spvx.";

/// The attribute of an argument that is a physical pointer, and does not say whether it aliases.
pub const UNMARKED_POINTER: &str = "spvx.unmarked";

pub const TARGET_ENV: &str = "spirv.target_env";
pub const ENTRY_POINT_ABI: &str = "spirv.entry_point_abi";
pub const INTERFACE_VAR_ABI: &str = "spirv.interface_var_abi";

pub const SPEC_CONSTANTS: [OpKind; 3] =
    [op::SPEC_CONSTANT, op::SPEC_CONSTANT_COMPOSITE, op::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE];

/// The attributes that belong to an operation, and are decorations all the same.
pub const OWN_DECORATIONS: [Name; 6] = [
    name::BINDING,
    name::BUILT_IN,
    name::DESCRIPTOR_SET,
    name::LINKAGE_ATTRIBUTES,
    name::LOCATION,
    name::SPEC_ID,
];

/// The slot of the result. Operands have the slots below it.
pub const RESULT: u8 = 4;

/// Which operation this is: a row of the table or, past its end, an instruction of the grammar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct OpKind(pub u16);

pub struct OpRow {
    pub name: Text,
    pub shape: u16,
    pub instruction: Option<Entry>,
    /// Whether it may stand in `spirv.SpecConstantOperation`.
    pub folds: bool,
}

/// All that operations of one form share.
pub struct Shape {
    pub operands: TableRange,
    pub result: TableRange,
    pub properties: TableRange,
    pub steps: TableRange,
    pub words: TableRange,
    pub rule: Rule,
    /// Whether it has no attributes, and all its operands and its result have one type.
    pub is_uniform: bool,
    /// Whether the last operand is a list of any length.
    pub has_list: bool,
    pub is_terminator: bool,
    pub is_symbol: bool,
    pub has_region: bool,
    /// Whether it stands only in functions.
    pub is_local: bool,
    /// Whether it is one instruction, whose operands `words` lists.
    pub is_regular: bool,
}

/// An operand or result. Only the last operand may be optional or repeated.
pub struct Slot {
    pub class: Class,
    pub relation: Option<Relation>,
    pub count: Count,
}

/// A set of types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Class(pub u8);

pub struct ClassRow {
    pub traits: u32,
    pub description: Text,
}

/// The type that a slot has where the text does not give one.
#[derive(Debug, Clone, Copy)]
pub enum Relation {
    Bool,
    I32,
    To(Derivation, u8),
}

/// How one type follows from another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Derivation {
    Same,
    /// As many `i1` as it has elements.
    Bool,
    Element,
    Pointee,
    Image,
    /// A struct's first member.
    Member,
    /// The part that the attribute `indices` picks.
    Indexed,
}

/// An attribute that belongs to an operation.
#[derive(Debug, Clone, Copy)]
pub struct Property {
    pub name: Name,
    pub kind: PropertyKind,
    pub is_optional: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PropertyKind {
    Any,
    Enum(Table),
    I32,
    I32s,
    Integer,
    String,
    Symbol,
    Symbols,
    Type,
}

/// A piece of an operation's custom form.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    Space,
    /// A token, and the same with the spaces that are printed around it.
    Token(Text, Text),
    Operands(u8),
    Types(u8),
    StorageClass(u8),
    Pointee(u8),
    Signature,
    Dictionary,
    Attribute(Style, Property),
    MemoryAccess(Property, Property),
    /// So many of the following steps may be left out together.
    Optional(u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Angled,
    Quoted,
    Symbols,
    Integers,
    Full,
}

/// Where operands of a regular operation's instruction come from.
#[derive(Debug, Clone, Copy)]
pub enum Word {
    Operands(u8),
    Literal(Property),
    Constant(Property),
    ResultStorageClass,
}

/// A check that the slots cannot express.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    None,
    AccessChain,
    Bitcast,
    BlockAccess,
    Cluster,
    Constant,
    Construct,
    Convert,
    CoopAccess,
    CoopLength,
    CoopMultiply,
    CopyMemory,
    ExtendedArithmetic,
    Frexp,
    FromGeneric,
    Gather,
    GroupBroadcast,
    GroupScope,
    ImageFetch,
    ImageRead,
    ImageSize,
    ImageWrite,
    IntegerDot,
    LaneBroadcast,
    MatrixProduct,
    MemoryAccess,
    MeshTasks,
    PhysicalPointer,
    Replicate,
    Resize,
    SameShape,
    SampleExplicit,
    SampleImplicit,
    Select,
    Semantics,
    Shuffle,
    SpecConstant,
    SubgroupScope,
    ToGeneric,
    Transpose,
    Variable,
}

impl OpKind {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..OPS.len() as u16).map(Self).filter(|kind| !kind.is_internal())
    }

    pub fn named(name: &str) -> Option<Self> {
        let index = OPS.binary_search_by(|row| row.name.as_str().cmp(name)).ok()?;
        Some(Self(index as u16)).filter(|kind| !kind.is_internal())
    }

    /// Whether the row's name cannot be written in a text.
    fn is_internal(self) -> bool {
        matches!(self, op::SPVX_INSTRUCTION | op::SPVX_FOREIGN | op::SPVX_UNPARSED)
    }

    /// MLIR's operation for an instruction.
    pub fn of(instruction: Entry) -> Option<Self> {
        *OP_OF_INSTRUCTION.get(usize::from(instruction.0))?
    }

    /// The extension's operation for an instruction.
    pub fn extension_for(instruction: Entry) -> Self {
        Self(OPS.len() as u16 + instruction.0)
    }

    /// The instruction, if this is the extension's operation for one.
    pub fn extension(self) -> Option<Entry> {
        self.0.checked_sub(OPS.len() as u16).map(Entry)
    }

    /// The opcode, if this is the extension's operation for a core instruction.
    pub fn extension_opcode(self) -> Option<u32> {
        self.extension()?.opcode()
    }

    pub fn row(self) -> &'static OpRow {
        OPS.get(usize::from(self.0)).unwrap_or(&OPS[usize::from(op::SPVX_INSTRUCTION.0)])
    }

    pub fn shape(self) -> &'static Shape {
        &SHAPES[usize::from(self.row().shape)]
    }

    pub fn instruction(self) -> Option<Entry> {
        self.extension().or(self.row().instruction)
    }

    pub fn is_terminator(self) -> bool {
        self.extension().map_or(self.shape().is_terminator, Entry::ends_block)
    }

    pub fn is_function(self) -> bool {
        self == op::FUNC || self == op::FUNC_FUNC
    }

    pub fn is_module(self) -> bool {
        self == op::MODULE || self == op::BUILTIN_MODULE
    }

    /// Whether no value from outside can be used inside.
    pub fn is_isolated(self) -> bool {
        self.is_function() || self.is_module() || self == op::SPVX_FOREIGN
    }

    /// The name, in pieces.
    pub fn spelling(self) -> [&'static str; 4] {
        match self.extension() {
            None => [self.row().name.as_str(), "", "", ""],
            Some(core) if core.opcode().is_some() => [EXTENSION, core.name(), "", ""],
            Some(extended) => [EXTENSION, extended.table().name(), ".", extended.name()],
        }
    }

    pub fn name(self) -> String {
        self.spelling().concat()
    }
}

/// Whether the text says an instruction by its own structure, so that the extension lacks it.
pub fn is_structural(instruction: Entry) -> bool {
    use opcode::*;
    matches!(
        instruction.opcode(),
        Some(FUNCTION | FUNCTION_PARAMETER | FUNCTION_END | PHI | LABEL..=SWITCH)
    )
}

/// Whether a name such as `spirv_var_12` stands for none, so that a binary gets no `OpName`.
pub fn is_anonymous(name: &str) -> bool {
    let number = name.strip_prefix("spirv_").and_then(|rest| rest.split_once('_'));
    number.is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

/// The attribute for a decoration: `fp_fast_math_mode` for `FPFastMathMode`.
pub fn decoration_key(decoration: &str) -> String {
    let (letters, mut key) = (decoration.as_bytes(), String::new());
    for (index, letter) in letters.iter().enumerate() {
        let starts_word = index > 0
            && letter.is_ascii_uppercase()
            && (!letters[index - 1].is_ascii_uppercase()
                || letters.get(index + 1).is_some_and(u8::is_ascii_lowercase));
        key.extend(starts_word.then_some('_'));
        key.push(letter.to_ascii_lowercase().into());
    }
    key
}

impl Shape {
    pub fn operands(&self) -> &'static [Slot] {
        self.operands.of(&SLOTS)
    }

    pub fn result(&self) -> Option<&'static Slot> {
        self.result.of(&SLOTS).first()
    }

    pub fn properties(&self) -> &'static [Property] {
        self.properties.of(&PROPERTIES)
    }

    pub fn has_property(&self, name: Name) -> bool {
        self.properties().iter().any(|property| property.name == name)
    }

    /// Empty where the form is parsed and printed in Rust.
    pub fn steps(&self) -> &'static [Step] {
        self.steps.of(&STEPS)
    }

    pub fn words(&self) -> &'static [Word] {
        self.words.of(&WORDS)
    }

    /// Which of an operation's `count` operands fill a slot.
    pub fn span(&self, slot: u8, count: usize) -> Range<usize> {
        let start = usize::from(slot).min(count);
        let is_last = slot + 1 == self.operands.1 as u8;
        start..if is_last { count } else { count.min(start + 1) }
    }
}

impl Class {
    pub fn is_within(self, outer: Self) -> bool {
        self.row().traits & !outer.row().traits == 0
    }

    pub fn row(self) -> &'static ClassRow {
        &CLASSES[usize::from(self.0)]
    }
}
