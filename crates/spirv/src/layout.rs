//! Where the members of structs lie, as far as their decorations say.

use rustc_hash::FxHashMap;

use crate::ir::{Decoration, Ir, Struct, Type, TypeId};
use crate::tables::{decoration, storage};

#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// The bytes from its start to the end of its last part, or fewer where that is not known.
    size: u64,
    pub ends_in_runtime_array: bool,
    /// The decoration that it lacks to stand in a buffer.
    pub lacks: Option<&'static str>,
}

/// The layouts of structs. Each is added after the structs in it.
#[derive(Default)]
pub struct Layouts(FxHashMap<TypeId, Layout>);

/// What is in arrays of any depth.
pub fn innermost(ir: &Ir, mut ty: TypeId) -> TypeId {
    while let Type::Array { element, .. } = ir[ty] {
        ty = element;
    }
    ty
}

/// Whether the host sees the variables of a storage class, so that their types need a layout.
pub fn is_shared(class: u32) -> bool {
    matches!(class, storage::STORAGE_BUFFER | storage::UNIFORM | storage::PUSH_CONSTANT)
}

/// The struct that a variable of this type shares with the host, if it does.
pub fn interface_block(ir: &Ir, pointer: TypeId) -> Option<TypeId> {
    let (pointee, class) = ir.pointer(pointer)?;

    Some(innermost(ir, pointee)).filter(|&ty| is_shared(class) && ir.structure(ty).is_some())
}

pub fn is_block(ir: &Ir, ty: TypeId) -> bool {
    let decorations = ir.structure(ty).map_or(&[][..], |body| &body.decorations);
    has(decorations, decoration::BLOCK) || has(decorations, decoration::BUFFER_BLOCK)
}

fn has(decorations: &[Decoration], kind: u32) -> bool {
    decorations.iter().any(|decoration| decoration.kind == kind)
}

impl Layouts {
    pub fn add(&mut self, ir: &Ir, ty: TypeId, body: &Struct) {
        let mut whole = Layout::default();
        for member in &body.members {
            let part = self.of(ir, member.ty, &member.decorations);
            whole = Layout {
                size: whole.size.max(part.size.saturating_add(member.offset.unwrap_or(0).into())),
                ends_in_runtime_array: part.ends_in_runtime_array,
                lacks: whole.lacks.or(member.offset.map_or(Some("offsets"), |_| part.lacks)),
            };
        }
        self.0.insert(ty, whole);
    }

    /// The layout of a type in a member with these decorations.
    pub fn of(&self, ir: &Ir, ty: TypeId, decorations: &[Decoration]) -> Layout {
        let scalar = u64::from(ir.width(ty).unwrap_or(0) / 8);
        let sized = |size| Layout { size, ..Layout::default() };
        match ir[ty] {
            Type::Int(..) | Type::Float(_) | Type::Vector(..) => {
                sized(scalar * u64::from(ir.lanes(ty)))
            }
            Type::Pointer(_, storage::PHYSICAL_STORAGE_BUFFER) => sized(8),
            Type::Matrix(columns, column) => {
                let (columns, rows) = (u64::from(columns), u64::from(ir.lanes(column)));
                let by_rows = has(decorations, decoration::ROW_MAJOR);
                let (count, length) = if by_rows { (rows, columns) } else { (columns, rows) };
                let stride = decorations.iter().find(|it| it.kind == decoration::MATRIX_STRIDE);
                let stride = stride.and_then(|stride| ir.integer(stride.value?));
                let is_said =
                    stride.is_some() && (by_rows || has(decorations, decoration::COL_MAJOR));
                Layout {
                    lacks: (!is_said)
                        .then_some("a matrix's MatrixStride, and ColMajor or RowMajor"),
                    ..sized(span(count, stride, length * scalar))
                }
            }
            Type::Array { length, element, stride } => {
                let part = self.of(ir, element, decorations);
                let stride = Some(u64::from(stride)).filter(|&stride| stride > 0);
                let count = ir.part_count(ty).unwrap_or(length.is_some().into());
                Layout {
                    size: span(count, stride, part.size),
                    ends_in_runtime_array: length.is_none(),
                    lacks: stride.map_or(Some("an array's stride"), |_| part.lacks),
                }
            }
            _ => self.0.get(&ty).copied().unwrap_or_default(),
        }
    }

    /// Why the parts of an array or struct cannot lie where it says.
    pub fn fault(&self, ir: &Ir, ty: TypeId) -> Option<String> {
        if let Type::Array { element, stride, .. } = ir[ty] {
            let size = self.of(ir, element, &[]).size;
            return (1..size).contains(&stride.into()).then(|| {
                format!("the elements overlap: each has {size} bytes, and the stride is {stride}")
            });
        }
        let members = &ir.structure(ty)?.members;
        let mut spans = Vec::new();
        for (index, member) in members.iter().enumerate() {
            let part = self.of(ir, member.ty, &member.decorations);
            if part.ends_in_runtime_array && index + 1 < members.len() {
                return Some(format!("a runtime array must be last, but is in member {index}"));
            }
            // Offsets into different buffers of transform feedback say nothing of each other.
            if let Some(offset) = member.offset
                && !has(&member.decorations, decoration::XFB_BUFFER)
            {
                let size = if part.ends_in_runtime_array { u64::MAX } else { part.size };
                spans.push((u64::from(offset), size.saturating_add(offset.into()), index));
            }
        }
        spans.sort_unstable();
        spans.array_windows().find(|[first, next]| next.0 < first.1).map(|[first, next]| {
            format!("members {} and {} overlap at offset {}", first.2, next.2, next.0)
        })
    }
}

/// The bytes that `count` parts cover.
fn span(count: u64, stride: Option<u64>, size: u64) -> u64 {
    let last = count.checked_sub(1);
    last.map_or(0, |last| last.saturating_mul(stride.unwrap_or(size)).saturating_add(size))
}
