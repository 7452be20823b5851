//! The table of `.amdhsa_` directives: which bits each sets, and which processors have it.

use gfxas_target::{Processor, Target, WaveSize};

use crate::bits::Bits;

const RSRC3: u8 = 44;
const RSRC1: u8 = 48;
const RSRC2: u8 = 52;
const PROPERTIES: u8 = 56;
const PRELOAD: u8 = 58;

/// The processors that have a field, and the words for them.
#[derive(Clone, Copy)]
struct On(fn(&Processor) -> bool, &'static str);

const ALL: On = On(|_| true, "every processor");
const GFX8_UP: On = On(|p| p.version.major >= 8, "gfx8 and later");
const GFX9_UP: On = On(|p| p.version.major >= 9, "gfx9 and later");
const GFX10_UP: On = On(|p| p.version.major >= 10, "gfx10 and later");
const GFX11_UP: On = On(|p| p.version.major >= 11, "gfx11 and later");
const GFX12_UP: On = On(|p| p.version.major >= 12, "gfx12 and later");
const BEFORE_GFX117: On =
    On(|p| (p.version.major, p.version.minor) < (11, 7), "processors before gfx1170");
const GFX10_11: On = On(|p| matches!(p.version.major, 10 | 11), "gfx10 and gfx11");
const GFX125: On = On(Processor::is_gfx125x, "gfx1250 and gfx1251");
const WGP: On = On(|p| p.version.major >= 10 && !p.is_gfx125x(), "gfx10 to gfx1201");
const UNIFIED: On = On(Processor::has_unified_vgprs, "gfx90a, gfx942 and gfx950");
const PRELOADS: On = On(Processor::has_kernarg_preload, "gfx90a, gfx942, gfx950 and gfx1250");
const HARDWARE_SCRATCH: On = On(
    Processor::has_architected_flat_scratch,
    "processors that set up scratch themselves (gfx942, gfx950, gfx11 and later)",
);
const KERNEL_SCRATCH: On = On(
    |p| !p.has_architected_flat_scratch(),
    "processors whose kernels set up scratch (up to gfx90c, and gfx10)",
);
const KERNEL_FLAT_SCRATCH: On = On(
    |p| p.version.major >= 7 && !p.has_architected_flat_scratch(),
    "processors whose kernels set up flat scratch (gfx7 to gfx90c, and gfx10)",
);

struct Row {
    directive: &'static str,
    bits: Bits,
    on: On,
    default: u8,
    user_sgprs: u8,
}

impl Row {
    const fn default(self, default: u8) -> Self {
        Self { default, ..self }
    }

    const fn user_sgprs(self, user_sgprs: u8) -> Self {
        Self { user_sgprs, ..self }
    }
}

macro_rules! fields {
    ($($variant:ident $name:literal [$byte:expr, $shift:literal, $width:literal] $on:ident $(.$extra:ident($value:literal))?;)*) => {
        /// A directive of an `.amdhsa_kernel` block.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Field {
            $(#[doc = concat!("`.amdhsa_", $name, "`")] $variant,)*
        }

        impl Field {
            /// Every field, in the order in which compilers write them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The field that a directive such as `.amdhsa_next_free_vgpr` sets.
            pub fn named(directive: &str) -> Option<Self> {
                match directive.strip_prefix(".amdhsa_")? {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        static ROWS: &[Row] = &[$(
            Row {
                directive: concat!(".amdhsa_", $name),
                bits: Bits::new($byte, $shift, $width),
                on: $on,
                default: 0,
                user_sgprs: 0,
            }$(.$extra($value))?,
        )*];
    };
}

// The bits of register counts hold them in blocks. Reservations have no bits of their own.
fields! {
    GroupSegmentFixedSize "group_segment_fixed_size" [0, 0, 32] ALL;
    PrivateSegmentFixedSize "private_segment_fixed_size" [4, 0, 32] ALL;
    KernargSize "kernarg_size" [8, 0, 32] ALL;
    UserSgprCount "user_sgpr_count" [RSRC2, 1, 5] ALL;
    PrivateSegmentBuffer "user_sgpr_private_segment_buffer" [PROPERTIES, 0, 1] KERNEL_SCRATCH.user_sgprs(4);
    DispatchPtr "user_sgpr_dispatch_ptr" [PROPERTIES, 1, 1] ALL.user_sgprs(2);
    QueuePtr "user_sgpr_queue_ptr" [PROPERTIES, 2, 1] ALL.user_sgprs(2);
    KernargSegmentPtr "user_sgpr_kernarg_segment_ptr" [PROPERTIES, 3, 1] ALL.user_sgprs(2);
    DispatchId "user_sgpr_dispatch_id" [PROPERTIES, 4, 1] ALL.user_sgprs(2);
    FlatScratchInit "user_sgpr_flat_scratch_init" [PROPERTIES, 5, 1] KERNEL_SCRATCH.user_sgprs(2);
    KernargPreloadLength "user_sgpr_kernarg_preload_length" [PRELOAD, 0, 7] PRELOADS.user_sgprs(1);
    KernargPreloadOffset "user_sgpr_kernarg_preload_offset" [PRELOAD, 7, 9] PRELOADS;
    PrivateSegmentSize "user_sgpr_private_segment_size" [PROPERTIES, 6, 1] ALL.user_sgprs(1);
    WavefrontSize32 "wavefront_size32" [PROPERTIES, 10, 1] GFX10_UP;
    UsesDynamicStack "uses_dynamic_stack" [PROPERTIES, 11, 1] ALL;
    EnablePrivateSegment "enable_private_segment" [RSRC2, 0, 1] HARDWARE_SCRATCH;
    PrivateSegmentWavefrontOffset "system_sgpr_private_segment_wavefront_offset" [RSRC2, 0, 1] KERNEL_SCRATCH;
    WorkgroupIdX "system_sgpr_workgroup_id_x" [RSRC2, 7, 1] ALL.default(1);
    WorkgroupIdY "system_sgpr_workgroup_id_y" [RSRC2, 8, 1] ALL;
    WorkgroupIdZ "system_sgpr_workgroup_id_z" [RSRC2, 9, 1] ALL;
    WorkgroupInfo "system_sgpr_workgroup_info" [RSRC2, 10, 1] ALL;
    WorkitemId "system_vgpr_workitem_id" [RSRC2, 11, 2] ALL;
    NextFreeVgpr "next_free_vgpr" [RSRC1, 0, 6] ALL;
    NextFreeSgpr "next_free_sgpr" [RSRC1, 6, 4] ALL;
    AccumOffset "accum_offset" [RSRC3, 0, 6] UNIFIED;
    NamedBarrierCount "named_barrier_count" [RSRC3, 14, 3] GFX125;
    ReserveVcc "reserve_vcc" [0, 0, 0] ALL.default(1);
    ReserveFlatScratch "reserve_flat_scratch" [0, 0, 0] KERNEL_FLAT_SCRATCH.default(1);
    ReserveXnackMask "reserve_xnack_mask" [0, 0, 0] GFX8_UP;
    FloatRoundMode32 "float_round_mode_32" [RSRC1, 12, 2] ALL;
    FloatRoundMode16And64 "float_round_mode_16_64" [RSRC1, 14, 2] ALL;
    FloatDenormMode32 "float_denorm_mode_32" [RSRC1, 16, 2] ALL;
    FloatDenormMode16And64 "float_denorm_mode_16_64" [RSRC1, 18, 2] ALL.default(3);
    Dx10Clamp "dx10_clamp" [RSRC1, 21, 1] BEFORE_GFX117.default(1);
    IeeeMode "ieee_mode" [RSRC1, 23, 1] BEFORE_GFX117.default(1);
    Fp16Overflow "fp16_overflow" [RSRC1, 26, 1] GFX9_UP;
    TgSplit "tg_split" [RSRC3, 16, 1] UNIFIED;
    WorkgroupProcessorMode "workgroup_processor_mode" [RSRC1, 29, 1] WGP;
    MemoryOrdered "memory_ordered" [RSRC1, 30, 1] GFX10_UP.default(1);
    ForwardProgress "forward_progress" [RSRC1, 31, 1] GFX10_UP.default(1);
    SharedVgprCount "shared_vgpr_count" [RSRC3, 0, 4] GFX10_11;
    InstPrefSize "inst_pref_size" [RSRC3, 4, 6] GFX11_UP;
    RoundRobinScheduling "round_robin_scheduling" [RSRC1, 21, 1] GFX12_UP;
    ExceptionInvalidOp "exception_fp_ieee_invalid_op" [RSRC2, 24, 1] ALL;
    ExceptionDenormSource "exception_fp_denorm_src" [RSRC2, 25, 1] ALL;
    ExceptionDivZero "exception_fp_ieee_div_zero" [RSRC2, 26, 1] ALL;
    ExceptionOverflow "exception_fp_ieee_overflow" [RSRC2, 27, 1] ALL;
    ExceptionUnderflow "exception_fp_ieee_underflow" [RSRC2, 28, 1] ALL;
    ExceptionInexact "exception_fp_ieee_inexact" [RSRC2, 29, 1] ALL;
    ExceptionIntDivZero "exception_int_div_zero" [RSRC2, 30, 1] ALL;
}

impl Field {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The directive, such as `.amdhsa_next_free_vgpr`.
    pub fn directive(self) -> &'static str {
        self.row().directive
    }

    /// Whether a processor has it.
    pub fn exists_on(self, processor: &Processor) -> bool {
        (self.row().on.0)(processor)
    }

    /// The processors that have it, in words.
    pub fn processors(self) -> &'static str {
        self.row().on.1
    }

    /// Whether a block must give it, where the processor has it.
    pub fn is_required(self) -> bool {
        matches!(self, Self::NextFreeVgpr | Self::NextFreeSgpr | Self::AccumOffset)
    }

    /// Whether its value must be known where it is written, because other fields depend on it.
    pub fn must_be_known(self) -> bool {
        use Field::{
            KernargPreloadOffset, ReserveXnackMask, SharedVgprCount, UserSgprCount, WavefrontSize32,
        };
        self.user_sgprs() != 0
            || matches!(
                self,
                UserSgprCount
                    | KernargPreloadOffset
                    | WavefrontSize32
                    | ReserveXnackMask
                    | SharedVgprCount
            )
    }

    /// The offset of its bytes, and its turn among the fields that share them.
    pub fn order(self) -> (usize, u8) {
        match self {
            Self::NextFreeVgpr => (RSRC1.into(), 1),
            Self::NextFreeSgpr => (RSRC1.into(), 2),
            Self::ReserveVcc | Self::ReserveFlatScratch | Self::ReserveXnackMask => {
                (RSRC1.into(), 3)
            }
            Self::AccumOffset => (RSRC3.into(), 1),
            _ => (self.row().bits.byte.into(), 0),
        }
    }

    /// Whether its value shapes the descriptor. From gfx10, every wave gets all scalar registers.
    pub fn counts_on(self, processor: &Processor) -> bool {
        let counts_sgprs =
            matches!(self, Self::NextFreeSgpr | Self::ReserveVcc | Self::ReserveFlatScratch);
        !counts_sgprs || (processor.version.major < 10 && !processor.has_sgpr_init_bug)
    }

    /// The user SGPRs that each unit of its value takes.
    pub fn user_sgprs(self) -> u64 {
        self.row().user_sgprs.into()
    }

    pub(super) fn default(self, target: &Target) -> u64 {
        match self {
            Self::WavefrontSize32 => (target.wave == WaveSize::Wave32).into(),
            Self::WorkgroupProcessorMode => (!target.cu_mode).into(),
            Self::TgSplit => target.tg_split.into(),
            Self::ReserveXnackMask => target.xnack.may_be_on().into(),
            _ => self.row().default.into(),
        }
    }

    pub(super) fn bits(self, processor: &Processor) -> Bits {
        let bits = self.row().bits;
        match self {
            Self::UserSgprCount if processor.is_gfx125x() => Bits { width: 6, ..bits },
            Self::InstPrefSize if processor.version.major >= 12 => Bits { width: 8, ..bits },
            _ => bits,
        }
    }

    /// Whether its bits hold its value as written.
    pub(super) fn is_direct(self) -> bool {
        !self.is_required() && self.row().bits.width != 0
    }
}
