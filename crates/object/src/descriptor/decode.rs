//! From a descriptor's bytes back to directives that give the same bytes.

use std::fmt;

use gfxas_target::Target;

use super::{Directives, Field, KernelDescriptor, RawBits};

impl KernelDescriptor {
    /// Directives that pass their check and encode to these bytes, but for the entry offset.
    pub fn decode(&self, target: &Target) -> Directives {
        let processor = target.processor;
        let mut directives = Directives::new(*target);
        for &field in Field::ALL.iter().filter(|f| f.is_direct() && f.exists_on(processor)) {
            directives.set(field, self.get(field, processor));
        }
        directives.set(Field::NextFreeVgpr, self.allocated_vgprs(target).into());
        if let Some(offset) = self.accum_offset(processor) {
            directives.set(Field::AccumOffset, offset.into());
        }
        self.decode_sgprs(&mut directives);
        // A value that breaks a rule gives way to a harmless one, and raw bits put it back.
        while let Err(fault) = directives.check().and_then(|()| directives.check_hardware())
            && directives.given(fault.field) != Some(directives.harmless(fault.field))
        {
            directives.set(fault.field, directives.harmless(fault.field));
        }
        let mut wanted = self.0;
        wanted[Self::ENTRY_OFFSET_AT..][..8].fill(0);
        directives.raw_bits = RawBits::between(&directives.encode().0, &wanted);
        directives
    }

    /// The most registers that the kernel may name beside the default reservations.
    fn decode_sgprs(&self, directives: &mut Directives) {
        let target = directives.target;
        let most = u64::from(target.addressable_sgprs());
        let named = match self.allocated_sgprs(target.processor) {
            Some(allocated) => {
                let reserved = directives.reserved_sgprs();
                let shares_limit =
                    target.processor.version.major < 8 || target.processor.has_sgpr_init_bug;
                (u64::from(allocated) - reserved).min(if shares_limit {
                    most - reserved
                } else {
                    most
                })
            }
            None => most,
        };
        directives.set(Field::NextFreeSgpr, named);
    }
}

impl Directives {
    /// Gives up reservations until the block declares `named` SGPRs, as far as its bytes stay the
    /// same. Before gfx10, a descriptor holds only the sum of the numbered and the reserved SGPRs.
    pub fn make_room_for_sgprs(&mut self, named: u64) {
        let target = self.target();
        for reservation in [Field::ReserveFlatScratch, Field::ReserveVcc] {
            let declared = self.value(Field::NextFreeSgpr);
            if declared >= named || !reservation.exists_on(target.processor) {
                continue;
            }
            let mut trial = self.clone();
            trial.set(reservation, 0);
            let freed = self.total_sgprs() - trial.total_sgprs();
            trial.set(
                Field::NextFreeSgpr,
                (declared + freed).min(target.addressable_sgprs().into()),
            );
            if freed > 0 && trial.check().is_ok() && trial.encode() == self.encode() {
                *self = trial;
            }
        }
    }
}

impl fmt::Display for Directives {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for &field in Field::ALL {
            if let Some(value) = self.given(field) {
                writeln!(f, "  {} {value}", field.directive())?;
            }
        }
        self.raw_bits.iter().try_for_each(|raw| writeln!(f, "  {raw}"))
    }
}

impl fmt::Display for RawBits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { offset, mask, value } = self;
        write!(f, "{} {offset}, {mask:#010x}, {value:#010x}", Self::DIRECTIVE)
    }
}
