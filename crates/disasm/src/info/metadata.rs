//! Reads what the metadata says of each kernel, in any code object version.

use gfxas_diag::Diagnostic;
use gfxas_object::Object;
use gfxas_object::metadata::{Node, Value, hsa};
use gfxas_object::note::{self, Note};
use rustc_hash::FxHashMap;

use super::Argument;

/// The key of the list of kernels, from version 3 on and in version 2.
const KERNELS: [&str; 2] = [hsa::KERNELS, "Kernels"];
/// The largest workgroup of any processor.
const MAX_WORKGROUP_SIZE: u32 = 1024;

/// The metadata in an object's notes.
pub fn trees<'o>(object: &'o Object) -> Result<Vec<Node<'o>>, Diagnostic> {
    object.notes()?.iter().filter_map(tree).collect()
}

/// Each kernel's metadata, by the symbol of its descriptor or `amd_kernel_code_t`.
pub(super) fn by_symbol<'t, 'a>(trees: &'t [Node<'a>]) -> FxHashMap<&'t str, &'t Node<'a>> {
    let listed = trees.iter().filter_map(|tree| KERNELS.iter().find_map(|key| tree.get(key)));
    listed.flat_map(Node::items).filter_map(|node| Some((symbol(node)?, node))).collect()
}

/// The symbol of the descriptor or `amd_kernel_code_t` that one kernel's metadata describes.
pub fn symbol<'n>(kernel: &'n Node) -> Option<&'n str> {
    kernel.get(".symbol").or(kernel.get("Name"))?.as_str()
}

/// Takes the kernels out of a tree.
pub fn take_kernels<'a>(tree: &mut Node<'a>) -> Vec<Node<'a>> {
    let key = KERNELS.into_iter().find(|key| tree.get(key).is_some());
    match key.and_then(|key| tree.get_mut(key)).map(|list| &mut list.value) {
        Some(Value::List(kernels)) => std::mem::take(kernels),
        _ => Vec::new(),
    }
}

fn tree<'a>(found: &Note<'a>) -> Option<Result<Node<'a>, Diagnostic>> {
    let tree = match found.kind {
        note::METADATA => Node::from_msgpack(found.data),
        note::HSA_METADATA_V2 => {
            Node::from_yaml(str::from_utf8(found.data).ok()?.trim_end_matches('\0'))
        }
        _ => return None,
    };
    Some(tree.map_err(|fault| Diagnostic::error(format!("corrupt metadata: {}", fault.message))))
}

/// A kernel's metadata, under the keys of version 3 and later or those of version 2.
#[derive(Clone, Copy)]
pub(super) struct Metadata<'t, 'a>(pub Option<&'t Node<'a>>);

impl<'t, 'a> Metadata<'t, 'a> {
    fn get(self, key: &str, old_path: &[&str]) -> Self {
        let old = || old_path.iter().try_fold(self.0?, |node, key| node.get(key));
        Self(self.0.and_then(|node| node.get(key)).or_else(old))
    }

    fn number(self) -> Option<u32> {
        self.0?.as_u64()?.try_into().ok()
    }

    fn text(self) -> Option<String> {
        self.0?.as_str().map(str::to_owned)
    }

    fn items(self) -> impl Iterator<Item = Self> {
        self.0.into_iter().flat_map(Node::items).map(|item| Self(Some(item)))
    }

    /// A count that version 2 keeps under `CodeProps`.
    pub fn count(self, key: &str, old_key: &str) -> Option<u32> {
        self.get(key, &["CodeProps", old_key]).number()
    }

    pub fn arguments(self) -> Vec<Argument> {
        let mut end = 0u32;
        let argument = |item: Self| {
            let size = item.get(".size", &["Size"]).number().unwrap_or(0);
            // Version 2 gives alignments in place of offsets.
            let packed = || end.checked_next_multiple_of(item.get(".align", &["Align"]).number()?);
            let offset = item.get(".offset", &["Offset"]).number().or_else(packed).unwrap_or(end);
            end = offset.saturating_add(size);
            let kind = item.get(".value_kind", &["ValueKind"]).text().unwrap_or_default();
            Argument { name: item.get(".name", &["Name"]).text(), kind, offset, size }
        };
        self.get(".args", &["Args"]).items().map(argument).collect()
    }

    pub fn workgroup_size(self) -> std::ops::RangeInclusive<u32> {
        let most = self.count(".max_flat_workgroup_size", "MaxFlatWorkGroupSize");
        let most = most.filter(|&most| most > 0).unwrap_or(MAX_WORKGROUP_SIZE);
        let sides = self.get(".reqd_workgroup_size", &["Attrs", "ReqdWorkGroupSize"]).items();
        let required = sides.filter_map(Self::number).reduce(u32::saturating_mul);
        required.filter(|&size| size > 0).map_or(1..=most, |size| size..=size)
    }
}
