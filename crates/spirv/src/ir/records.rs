//! The dialect's attributes of named fields, such as `#spirv.resource_limits<subgroup_size = 64>`.

use crate::grammar::Table;
use crate::tables::enums;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Record {
    ResourceLimits,
    EntryPoint,
    Linkage,
    CoopMatrixKhr,
    CoopMatrixNv,
    LoadCache,
    StoreCache,
}

pub type Field = (&'static str, FieldKind, Presence);

#[derive(Debug, Clone, Copy)]
pub enum FieldKind {
    Integer,
    /// Bare 32-bit integers in brackets.
    Integers,
    Bool,
    String,
    Type,
    Array,
    /// An enumerant in angle brackets.
    Angled(Table),
    Keyword(Table),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// Optional, and not kept if it is this 32-bit integer or this list of them.
    Default(&'static [u32]),
}

impl Record {
    pub const ALL: [Self; 7] = [
        Self::ResourceLimits,
        Self::EntryPoint,
        Self::Linkage,
        Self::CoopMatrixKhr,
        Self::CoopMatrixNv,
        Self::LoadCache,
        Self::StoreCache,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ResourceLimits => "resource_limits",
            Self::EntryPoint => "entry_point_abi",
            Self::Linkage => "linkage_attributes",
            Self::CoopMatrixKhr => "coop_matrix_props_khr",
            Self::CoopMatrixNv => "coop_matrix_props_nv",
            Self::LoadCache => "cache_control_load_intel",
            Self::StoreCache => "cache_control_store_intel",
        }
    }

    pub fn fields(self) -> Vec<Field> {
        use FieldKind::{Angled, Array, Bool, Integer, Integers, Keyword, String, Type};
        use Presence::{Default, Optional, Required};
        let coop = |own: &[Field]| {
            let sizes = ["m_size", "n_size", "k_size"].map(|name| (name, Integer, Required));
            let types =
                ["a_type", "b_type", "c_type", "result_type"].map(|it| (it, Type, Required));
            [&sizes[..], &types, own, &[("scope", Angled(enums::SCOPE), Required)]].concat()
        };
        let cache = |name, table| {
            vec![("cache_level", Integer, Required), (name, Keyword(table), Required)]
        };
        match self {
            Self::ResourceLimits => vec![
                ("max_compute_shared_memory_size", Integer, Default(&[16384])),
                ("max_compute_workgroup_invocations", Integer, Default(&[128])),
                ("max_compute_workgroup_size", Array, Default(&[128, 128, 64])),
                ("subgroup_size", Integer, Default(&[32])),
                ("min_subgroup_size", Integer, Optional),
                ("max_subgroup_size", Integer, Optional),
                ("cooperative_matrix_properties_khr", Array, Optional),
                ("cooperative_matrix_properties_nv", Array, Optional),
            ],
            Self::EntryPoint => vec![
                ("workgroup_size", Integers, Optional),
                ("subgroup_size", Integer, Optional),
                ("target_width", Integer, Optional),
            ],
            Self::Linkage => vec![
                ("linkage_name", String, Required),
                ("linkage_type", Angled(enums::LINKAGE_TYPE), Required),
            ],
            Self::CoopMatrixKhr => coop(&[("acc_sat", Bool, Required)]),
            Self::CoopMatrixNv => coop(&[]),
            Self::LoadCache => cache("load_cache_control", enums::LOAD_CACHE_CONTROL),
            Self::StoreCache => cache("store_cache_control", enums::STORE_CACHE_CONTROL),
        }
    }
}
