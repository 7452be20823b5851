//! `amd_kernel_code_t`: the 256-byte header before a kernel in version 2 and Mesa code objects.

use std::fmt;

use gfxas_target::{Processor, Target, WaveSize};

use crate::bits::Bits;
use crate::descriptor::RawBits;

const RSRC1: u8 = 48;
const RSRC2: u8 = 52;
const PROPERTIES: u8 = 56;

/// A line of an `.amd_kernel_code_t` block.
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    name: &'static str,
    older_name: &'static str,
    bits: Bits,
    signed: bool,
}

const fn whole(name: &'static str, byte: u8, size: u8) -> Field {
    part(name, byte, 0, 8 * size)
}

const fn part(name: &'static str, byte: u8, shift: u8, width: u8) -> Field {
    Field { name, older_name: name, bits: Bits::new(byte, shift, width), signed: false }
}

static FIELDS: &[Field] = &[
    whole("amd_code_version_major", 0, 4).once("kernel_code_version_major"),
    whole("amd_code_version_minor", 4, 4).once("kernel_code_version_minor"),
    whole("amd_machine_kind", 8, 2).once("machine_kind"),
    whole("amd_machine_version_major", 10, 2).once("machine_version_major"),
    whole("amd_machine_version_minor", 12, 2).once("machine_version_minor"),
    whole("amd_machine_version_stepping", 14, 2).once("machine_version_stepping"),
    whole("kernel_code_entry_byte_offset", 16, 8).signed(),
    whole("kernel_code_prefetch_byte_size", 32, 8),
    part("granulated_workitem_vgpr_count", RSRC1, 0, 6).once("compute_pgm_rsrc1_vgprs"),
    part("granulated_wavefront_sgpr_count", RSRC1, 6, 4).once("compute_pgm_rsrc1_sgprs"),
    part("priority", RSRC1, 10, 2).once("compute_pgm_rsrc1_priority"),
    part("float_mode", RSRC1, 12, 8).once("compute_pgm_rsrc1_float_mode"),
    part("priv", RSRC1, 20, 1).once("compute_pgm_rsrc1_priv"),
    part("enable_dx10_clamp", RSRC1, 21, 1).once("compute_pgm_rsrc1_dx10_clamp"),
    part("debug_mode", RSRC1, 22, 1).once("compute_pgm_rsrc1_debug_mode"),
    part("enable_ieee_mode", RSRC1, 23, 1).once("compute_pgm_rsrc1_ieee_mode"),
    part("enable_wgp_mode", RSRC1, 29, 1).once("compute_pgm_rsrc1_wgp_mode"),
    part("enable_mem_ordered", RSRC1, 30, 1).once("compute_pgm_rsrc1_mem_ordered"),
    part("enable_fwd_progress", RSRC1, 31, 1).once("compute_pgm_rsrc1_fwd_progress"),
    part("enable_sgpr_private_segment_wave_byte_offset", RSRC2, 0, 1)
        .once("compute_pgm_rsrc2_scratch_en"),
    part("user_sgpr_count", RSRC2, 1, 5).once("compute_pgm_rsrc2_user_sgpr"),
    part("enable_trap_handler", RSRC2, 6, 1).once("compute_pgm_rsrc2_trap_handler"),
    part("enable_sgpr_workgroup_id_x", RSRC2, 7, 1).once("compute_pgm_rsrc2_tgid_x_en"),
    part("enable_sgpr_workgroup_id_y", RSRC2, 8, 1).once("compute_pgm_rsrc2_tgid_y_en"),
    part("enable_sgpr_workgroup_id_z", RSRC2, 9, 1).once("compute_pgm_rsrc2_tgid_z_en"),
    part("enable_sgpr_workgroup_info", RSRC2, 10, 1).once("compute_pgm_rsrc2_tg_size_en"),
    part("enable_vgpr_workitem_id", RSRC2, 11, 2).once("compute_pgm_rsrc2_tidig_comp_cnt"),
    part("enable_exception_msb", RSRC2, 13, 2).once("compute_pgm_rsrc2_excp_en_msb"),
    part("granulated_lds_size", RSRC2, 15, 9).once("compute_pgm_rsrc2_lds_size"),
    part("enable_exception", RSRC2, 24, 7).once("compute_pgm_rsrc2_excp_en"),
    part("enable_sgpr_private_segment_buffer", PROPERTIES, 0, 1),
    part("enable_sgpr_dispatch_ptr", PROPERTIES, 1, 1),
    part("enable_sgpr_queue_ptr", PROPERTIES, 2, 1),
    part("enable_sgpr_kernarg_segment_ptr", PROPERTIES, 3, 1),
    part("enable_sgpr_dispatch_id", PROPERTIES, 4, 1),
    part("enable_sgpr_flat_scratch_init", PROPERTIES, 5, 1),
    part("enable_sgpr_private_segment_size", PROPERTIES, 6, 1),
    part("enable_sgpr_grid_workgroup_count_x", PROPERTIES, 7, 1),
    part("enable_sgpr_grid_workgroup_count_y", PROPERTIES, 8, 1),
    part("enable_sgpr_grid_workgroup_count_z", PROPERTIES, 9, 1),
    part("enable_wavefront_size32", PROPERTIES, 10, 1),
    part("enable_ordered_append_gds", PROPERTIES, 16, 1),
    part("private_element_size", PROPERTIES, 17, 2),
    part("is_ptr64", PROPERTIES, 19, 1),
    part("is_dynamic_callstack", PROPERTIES, 20, 1),
    part("is_debug_enabled", PROPERTIES, 21, 1),
    part("is_xnack_enabled", PROPERTIES, 22, 1),
    whole("workitem_private_segment_byte_size", 60, 4),
    whole("workgroup_group_segment_byte_size", 64, 4),
    whole("gds_segment_byte_size", 68, 4),
    whole("kernarg_segment_byte_size", 72, 8),
    whole("workgroup_fbarrier_count", 80, 4),
    whole("wavefront_sgpr_count", 84, 2),
    whole("workitem_vgpr_count", 86, 2),
    whole("reserved_vgpr_first", 88, 2),
    whole("reserved_vgpr_count", 90, 2),
    whole("reserved_sgpr_first", 92, 2),
    whole("reserved_sgpr_count", 94, 2),
    whole("debug_wavefront_private_segment_offset_sgpr", 96, 2),
    whole("debug_private_segment_buffer_sgpr", 98, 2),
    whole("kernarg_segment_alignment", 100, 1),
    whole("group_segment_alignment", 101, 1),
    whole("private_segment_alignment", 102, 1),
    whole("wavefront_size", 103, 1),
    whole("call_convention", 104, 4).signed(),
    whole("runtime_loader_kernel_symbol", 120, 8),
];

impl Field {
    const fn once(self, older_name: &'static str) -> Self {
        Self { older_name, ..self }
    }

    const fn signed(self) -> Self {
        Self { signed: true, ..self }
    }

    /// Every field, in the order of the header.
    pub fn all() -> &'static [Self] {
        FIELDS
    }

    /// The field with this name, or with this older one.
    pub fn named(name: &str) -> Option<&'static Self> {
        FIELDS.iter().find(|field| field.name == name || field.older_name == name)
    }

    /// The name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Says why a value does not fit, if it does not.
    pub fn misfit(&self, value: i64) -> Option<String> {
        let most = self.bits.max();
        let least = if self.signed { !(most >> 1) as i64 } else { 0 };
        let fits = value as u64 <= most || (least..0).contains(&value);
        (!fits).then(|| format!("`{}` takes {least} to {most}, not {value}", self.name))
    }

    /// Says why a value contradicts the target, if it does.
    pub fn conflict(&self, value: i64, target: &Target) -> Option<String> {
        let (name, value) = (self.name, value as u64 & self.bits.max());
        let (processor, major) = (target.processor.name, target.processor.version.major);
        let wave = match (name, value) {
            ("enable_wavefront_size32", 1) | ("wavefront_size", 5) => WaveSize::Wave32,
            ("enable_wavefront_size32", 0) | ("wavefront_size", 6) => WaveSize::Wave64,
            ("enable_wgp_mode" | "enable_mem_ordered" | "enable_fwd_progress", 1) if major < 10 => {
                return Some(format!("`{name}` is for gfx10 and later, and this is {processor}"));
            }
            ("enable_dx10_clamp" | "enable_ieee_mode", 1) if major >= 12 => {
                return Some(format!(
                    "`{name}` is for processors before gfx12, and this is {processor}"
                ));
            }
            _ => return None,
        };
        let (said, built) = (wave.lanes(), target.wave.lanes());
        (said != built).then(|| {
            format!(
                "`{name} = {value}` means wave{said}, and this is wave{built} code for {processor}"
            )
        })
    }
}

/// The bytes of a header.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KernelCode(pub [u8; Self::SIZE]);

impl KernelCode {
    /// The size in bytes, which is also the alignment.
    pub const SIZE: usize = 256;

    /// What an empty block gives.
    pub fn new(target: &Target) -> Self {
        let version = target.processor.version;
        let (is_rdna, is_wave32) = (version.major >= 10, target.wave == WaveSize::Wave32);
        let mut header = Self([0; Self::SIZE]);
        for (name, value) in [
            ("amd_code_version_major", 1),
            ("amd_code_version_minor", 2),
            ("amd_machine_kind", 1),
            ("amd_machine_version_major", version.major.into()),
            ("amd_machine_version_minor", version.minor.into()),
            ("amd_machine_version_stepping", version.stepping.into()),
            ("kernel_code_entry_byte_offset", Self::SIZE as i64),
            ("enable_wgp_mode", (is_rdna && !target.cu_mode).into()),
            ("enable_mem_ordered", is_rdna.into()),
            ("enable_fwd_progress", is_rdna.into()),
            ("enable_wavefront_size32", is_wave32.into()),
            ("kernarg_segment_alignment", 4),
            ("group_segment_alignment", 4),
            ("private_segment_alignment", 4),
            ("wavefront_size", target.wave.lanes().ilog2().into()),
            ("call_convention", -1),
        ] {
            header.set(Field::named(name).expect("the table has it"), value);
        }
        header
    }

    /// The header at the front of `bytes`.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        bytes.first_chunk().copied().map(Self)
    }

    /// A field's value.
    pub fn get(&self, field: &Field) -> i64 {
        let spare = if field.signed { 64 - field.bits.width } else { 0 };
        (field.bits.get(&self.0) as i64) << spare >> spare
    }

    /// The value of the field with this name.
    pub fn get_named(&self, name: &str) -> Option<i64> {
        Field::named(name).map(|field| self.get(field))
    }

    /// Stores the bits of a value that fit.
    pub fn set(&mut self, field: &Field, value: i64) {
        field.bits.set(&mut self.0, value as u64);
    }

    /// Replaces bits of one word.
    pub fn set_raw(&mut self, raw: RawBits) {
        raw.apply(&mut self.0);
    }

    /// The wave size.
    pub fn wave(&self, processor: &Processor) -> WaveSize {
        let is_32 =
            processor.version.major >= 10 && self.get_named("enable_wavefront_size32") == Some(1);
        if is_32 { WaveSize::Wave32 } else { WaveSize::Wave64 }
    }

    /// The lines between the ends of a block that gives these bytes on a target.
    pub fn lines(&self, target: &Target) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut built = Self::new(target);
            for field in
                FIELDS.iter().filter(|field| field.conflict(self.get(field), target).is_none())
            {
                built.set(field, self.get(field));
                writeln!(f, "  {} = {}", field.name, self.get(field))?;
            }
            RawBits::between(&built.0, &self.0).iter().try_for_each(|raw| writeln!(f, "  {raw}"))
        })
    }
}
