//! Compares the wave size that descriptors ask for with the one that the code was assembled for.

use gfxas_diag::Diagnostic;
use gfxas_target::WaveSize;

use super::{Machine, State};

impl State {
    /// Whether there are descriptors, and each of them has `.amdhsa_wavefront_size32 0`.
    pub fn asks_for_wave64(&self) -> bool {
        !self.kernels.is_empty() && self.kernels.iter().all(|kernel| kernel.asks_for_wave64)
    }
}

/// Whether wave32 was only assumed, and the source may have been written for wave64.
pub fn may_be_wave64(machine: &Machine) -> bool {
    let (state, options) = (&machine.state, &machine.session.options);
    let is_chosen = || {
        options.wave.is_some()
            || options.features.contains("wavefrontsize")
            || state.roundtrip.sets_wave
    };
    let has_choice = (machine.platform.target)
        .is_some_and(|it| it.wave == WaveSize::Wave32 && it.supports_wave(WaveSize::Wave64));
    // Lane masks of the wrong width can stop the run before it reaches the first descriptor.
    let stopped_early = state.kernels.is_empty() && machine.session.reporter.is_past_limit();
    options.strict && has_choice && !is_chosen() && (state.asks_for_wave64() || stopped_early)
}

/// Warns of a descriptor that starts waves of another size than the code was assembled for.
pub fn check(machine: &mut Machine) {
    let (Some(site), Some(target)) = (machine.state.other_wave, machine.platform.target) else {
        return;
    };
    if machine.session.options.strict && !machine.state.roundtrip.sets_wave {
        let (assembled, asked) = if target.wave == WaveSize::Wave32 { (32, 64) } else { (64, 32) };
        let message =
            format!("this kernel runs in wave{asked}, and is being assembled for wave{assembled}");
        let help = format!("lane masks differ in width; pass `--wave {asked}`");
        machine.session.report_at(site, Diagnostic::warning(message).with_help(help));
    }
}
