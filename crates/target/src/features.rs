//! Feature lists, as LLVM's `-mattr` takes them: `+wavefrontsize64,-xnack`.

use gfxas_diag::{Diagnostic, nearest};

use crate::{Processor, Setting, Target, WaveSize};

const FEATURES: &[&str] =
    &["cumode", "real-true16", "sramecc", "tgsplit", "wavefrontsize32", "wavefrontsize64", "xnack"];

/// Features that steer a compiler, and change nothing that an assembler writes.
const COMPILER_FEATURES: &[&str] = &[
    "auto-waitcnt-before-barrier",
    "dumpcode",
    "enable-ds128",
    "enable-flat-scratch",
    "enable-prt-strict-null",
    "flat-for-global",
    "load-store-opt",
    "max-private-element-size-16",
    "max-private-element-size-4",
    "max-private-element-size-8",
    "precise-memory",
    "promote-alloca",
    "si-scheduler",
    "trap-handler",
    "unaligned-access-mode",
    "unaligned-buffer-access",
    "unaligned-ds-access",
    "unaligned-scratch-access",
    "unsafe-ds-offset-folding",
];

/// Refuses a feature list that [`Target::apply_features`] would refuse for every processor.
///
/// A caller that learns the processor later, from the source, checks the list with this first.
pub fn check_features(list: &str) -> Result<(), Diagnostic> {
    Target::new(&Processor::all()[0]).apply_features(list).map(drop)
}

impl Target {
    /// Applies a comma-separated feature list, and gives warnings for what the processor lacks.
    ///
    /// A feature that would change the instruction set in a way that gfxas lacks is an error.
    pub fn apply_features(&mut self, list: &str) -> Result<Vec<Diagnostic>, Diagnostic> {
        let mut warnings = Vec::new();
        // gfx1250 has wave32 as a feature of its own; on the others it is only the default.
        let mut waves =
            [("wavefrontsize32", self.processor.is_gfx125x()), ("wavefrontsize64", false)];
        for item in list.to_ascii_lowercase().split(',').filter(|item| !item.is_empty()) {
            let name = item.strip_prefix(['+', '-']).unwrap_or(item);
            let on = !item.starts_with('-');
            waves.iter_mut().filter(|wave| wave.0 == name).for_each(|wave| wave.1 = on);
            if !self.set_feature(name, on)? && on {
                let processor = self.processor.name;
                warnings.push(Diagnostic::warning(format!(
                    "{processor} has no {name}, so `{item}` is ignored"
                )));
            }
        }
        self.takes_either_wave |=
            waves.iter().all(|wave| wave.1) && self.supports_wave(WaveSize::Wave32);
        Ok(warnings)
    }

    /// Whether the processor can run waves of this size.
    pub fn supports_wave(&self, wave: WaveSize) -> bool {
        match wave {
            WaveSize::Wave32 => self.processor.version.major >= 10,
            WaveSize::Wave64 => !self.processor.is_gfx125x(),
        }
    }

    /// Refuses a wave size that the processor cannot run.
    pub fn check_wave(&self, wave: WaveSize) -> Result<(), Diagnostic> {
        let refusal =
            || Diagnostic::error(format!("{} has no wave{}", self.processor.name, wave.lanes()));
        self.supports_wave(wave).then_some(()).ok_or_else(refusal)
    }

    /// Whether the processor has the feature.
    fn set_feature(&mut self, name: &str, on: bool) -> Result<bool, Diagnostic> {
        match name {
            "xnack" | "sramecc" => {
                let setting = if name == "xnack" { &mut self.xnack } else { &mut self.sramecc };
                if *setting == Setting::Unsupported {
                    return Ok(false);
                }
                *setting = Setting::fixed(on);
            }
            "wavefrontsize32" if !self.supports_wave(WaveSize::Wave32) => return Ok(false),
            "wavefrontsize32" if on => self.wave = WaveSize::Wave32,
            "wavefrontsize32" => {}
            "wavefrontsize64" if on => self.wave = WaveSize::Wave64,
            "wavefrontsize64" => self.wave = Self::new(self.processor).wave,
            "real-true16" => self.true16 = Some(on),
            "cumode" => self.cu_mode = on,
            "tgsplit" => self.tg_split = on,
            _ if COMPILER_FEATURES.contains(&name) => {}
            _ => return Err(unsupported(name)),
        }
        Ok(true)
    }
}

fn unsupported(name: &str) -> Diagnostic {
    let help = match nearest(name, FEATURES.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the processor fixes all features but {}", FEATURES.join(", ")),
    };
    Diagnostic::error(format!("the feature `{name}` is not supported")).with_help(help)
}

#[cfg(test)]
mod tests {
    use crate::{Setting, Target, WaveSize};

    #[test]
    fn a_list_sets_what_it_names() {
        let mut target = Target::parse("gfx1010").unwrap();
        let warnings = target.apply_features("+WavefrontSize64,-xnack,+sramecc").unwrap();
        assert_eq!((target.wave, target.xnack), (WaveSize::Wave64, Setting::Off));
        assert_eq!(warnings.len(), 1);
        assert!(target.apply_features("+mai-insts").is_err());
        assert!(super::check_features("+real-true16,+xnack").is_ok());
        assert!(super::check_features("+mai-insts").is_err());
    }
}
