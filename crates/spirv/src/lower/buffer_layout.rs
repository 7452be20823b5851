//! Offsets and strides for a buffer's type that lacks them, by Vulkan's rules for storage buffers.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::ir::{Attr, Decoration, Ir, Member, OpId, Struct, Type, TypeId, ValueId};
use crate::tables::{decoration, op};
use crate::verify;

/// A type with all its offsets and strides.
#[derive(Clone, Copy)]
pub struct LaidOut {
    pub ty: TypeId,
    size: u32,
    alignment: u32,
    /// The distance between the columns, if it is a matrix or an array of them.
    matrix_stride: Option<u32>,
}

#[derive(Default)]
pub struct BufferLayouts(FxHashMap<TypeId, LaidOut>);

/// Sizes saturate here. `build` then refuses the parts that overlap.
fn aligned(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

impl BufferLayouts {
    /// Offsets and strides that the type already has are kept.
    pub fn of(&mut self, ir: &mut Ir, ty: TypeId) -> LaidOut {
        if let Some(&known) = self.0.get(&ty) {
            return known;
        }
        // All that has no width and may lie in a buffer is a pointer.
        let (scalar, lanes) =
            (ir.width(ty).map_or(8, |bits| bits.div_ceil(8).max(1)), ir.lanes(ty).min(16));
        let (size, alignment) = (scalar * lanes, scalar * lanes.next_power_of_two());
        let plain = LaidOut { ty, size, alignment, matrix_stride: None };
        // A struct that holds itself is refused later, and must not recurse here.
        self.0.insert(ty, plain);
        let laid_out = match ir[ty] {
            Type::Matrix(columns, column) => {
                let alignment = self.of(ir, column).alignment;
                LaidOut { ty, size: alignment * columns, alignment, matrix_stride: Some(alignment) }
            }
            Type::Array { length, element, stride } => {
                let (part, count) = (self.of(ir, element), ir.part_count(ty).unwrap_or(0) as u32);
                let stride = if stride == 0 { aligned(part.size, part.alignment) } else { stride };
                let ty = ir.ty(Type::Array { length, element: part.ty, stride });
                LaidOut { ty, size: stride.saturating_mul(count), ..part }
            }
            _ => ir.structure(ty).cloned().map_or(plain, |body| self.structure(ir, ty, body)),
        };
        self.0.insert(ty, laid_out);
        laid_out
    }

    fn structure(&mut self, ir: &mut Ir, ty: TypeId, mut body: Struct) -> LaidOut {
        let (mut end, mut alignment) = (0, 1);
        for Member { ty, offset, decorations } in &mut body.members {
            let part = self.of(ir, *ty);
            *ty = part.ty;
            end = offset.get_or_insert(aligned(end, part.alignment)).saturating_add(part.size);
            alignment = alignment.max(part.alignment);
            let Some(stride) = part.matrix_stride else { continue };
            let said = [decoration::ROW_MAJOR, decoration::COL_MAJOR, decoration::MATRIX_STRIDE];
            if decorations.iter().all(|it| !said.contains(&it.kind)) {
                let long = ir.int(64);
                let value = Some(ir.attr(Attr::Number(stride.into(), long)));
                decorations.push(Decoration { kind: decoration::COL_MAJOR, value: None });
                decorations.push(Decoration { kind: decoration::MATRIX_STRIDE, value });
            }
        }
        let ty =
            if ir.structure(ty) == Some(&body) { ty } else { ir.ty(Type::Struct(body.into())) };
        LaidOut { ty, size: aligned(end, alignment), alignment, matrix_stride: None }
    }
}

/// Carries the new types of some pointers through the access chains that start at them.
pub fn retype_uses(ir: &mut Ir, function: OpId, mut retyped: FxHashSet<ValueId>) -> Result {
    for op in ir.descendants(function) {
        if !ir.operands(op).iter().any(|operand| retyped.contains(operand)) {
            continue;
        }
        if let (op::ACCESS_CHAIN, [base, indices @ ..], &[result]) =
            (ir[op].kind, ir.operands(op), ir.results(op))
            && let Some((pointee, class)) = ir.pointer(ir[*base].ty)
            && let Some(part) = indices.iter().try_fold(pointee, |ty, &index| {
                ir.any_part(ty, ir.constant_integer(index).unwrap_or(0))
            })
        {
            ir[result].ty = ir.ty(Type::Pointer(part, class));
            retyped.insert(result);
        }
        verify::operation(ir, op).map_err(|error| {
            error.help("this uses a buffer's type as a whole, so write its offsets and strides in the text")
        })?;
    }
    Ok(())
}
