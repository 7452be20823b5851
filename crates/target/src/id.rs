//! Target ids: a processor and its fixed settings, such as `gfx90a:sramecc+:xnack-`.

use gfxas_diag::{Diagnostic, nearest};

use crate::{Processor, Setting, Target, Triple};

const R600_PROCESSORS: &[&str] = &[
    "barts", "caicos", "cayman", "cedar", "cypress", "juniper", "r600", "r630", "redwood", "rs880",
    "rv670", "rv710", "rv730", "rv770", "sumo", "turks",
];

pub(crate) fn r600_is_out_of_scope(name: &str) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is of the R600 family, which is out of scope"))
        .with_help("gfxas covers the amdgcn processors, from gfx600 on")
}

fn unknown_processor(name: &str) -> Diagnostic {
    if R600_PROCESSORS.contains(&name) {
        return r600_is_out_of_scope(name);
    }
    // Ties go to the first candidate, and a newer processor is the likelier one.
    let names = || Processor::all().iter().rev().map(|processor| processor.name);
    let one_character_less = |candidate: &&str| {
        name.char_indices()
            .any(|(at, c)| [&name[..at], &name[at + c.len_utf8()..]].concat() == **candidate)
    };
    let help = match nearest(name, names()) {
        Some(near) => {
            format!("did you mean `{}`?", names().find(one_character_less).unwrap_or(near))
        }
        None => "processors have names such as `gfx942` and `gfx1100`".into(),
    };
    Diagnostic::error(format!("unknown processor `{name}`")).with_help(help)
}

impl Target {
    /// Reads a target id, such as `gfx942` or `gfx90a:xnack-`.
    pub fn parse(id: &str) -> Result<Self, Diagnostic> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let mut target = Self::new(Processor::named(name).ok_or_else(|| unknown_processor(name))?);
        for part in parts {
            let setting = match part {
                "xnack+" | "xnack-" => &mut target.xnack,
                "sramecc+" | "sramecc-" => &mut target.sramecc,
                _ => {
                    return Err(Diagnostic::error(format!("unknown target feature `{part}`"))
                        .with_help(
                            "a target id takes `:sramecc+`, `:sramecc-`, `:xnack+` and `:xnack-`",
                        ));
                }
            };
            let feature = &part[..part.len() - 1];
            *setting = match setting {
                Setting::Any => Setting::fixed(part.ends_with('+')),
                Setting::Unsupported => {
                    return Err(Diagnostic::error(format!("{name} has no {feature}")));
                }
                _ => return Err(Diagnostic::error(format!("`{id}` sets {feature} twice"))),
            };
        }
        Ok(target)
    }

    /// Reads a triple and a target id, as in `amdgcn-amd-amdhsa--gfx90a:xnack-`.
    ///
    /// An id that is written as only LLVM 23 writes it gives a target with that release's rules.
    pub fn parse_full(full_id: &str) -> Result<(Triple, Self), Diagnostic> {
        let Some((end, _)) = full_id.match_indices('-').nth(3) else {
            return Err(Diagnostic::error(format!("`{full_id}` is not a full target id"))
                .with_help("one looks like `amdgcn-amd-amdhsa--gfx942`"));
        };
        let (triple, id) = (Triple::parse_exact(&full_id[..end])?, &full_id[end + 1..]);
        let target = match triple.processor() {
            Some(implied) if id.is_empty() || id.starts_with(':') => {
                Self::parse(&[implied.name, id].concat())?
            }
            _ => Self::parse(id)?,
        };
        let llvm = triple.llvm();
        Ok((triple, target.with_llvm(llvm)))
    }

    /// The target id, such as `gfx90a:xnack-`.
    pub fn id(&self) -> String {
        let mut id = match self.processor.name {
            "generic" => "gfx600",
            "generic-hsa" => "gfx700",
            name => name,
        }
        .to_owned();
        for (feature, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            match setting {
                Setting::On => id.extend([feature, "+"]),
                Setting::Off => id.extend([feature, "-"]),
                Setting::Any | Setting::Unsupported => {}
            }
        }
        id
    }

    /// The triple and the target id, as `.amdgcn_target` takes them.
    pub fn full_id(&self, triple: &Triple) -> String {
        format!("{triple}-{}", self.id())
    }
}

#[cfg(test)]
mod tests {
    use crate::LlvmVersion::{V22, V23};
    use crate::Target;

    #[test]
    fn an_id_that_only_llvm_23_knows_selects_its_rules() {
        for (id, name, llvm) in [
            ("amdgcn-amd-amdhsa--gfx1100", "gfx1100", V22),
            ("amdgcn-amd-amdhsa--gfx1170", "gfx1170", V23),
            ("amdgcn-amd-amdhsa-unknown-gfx1100", "gfx1100", V23),
            ("amdgpu9.0a-amd-amdhsa--gfx90a:xnack-", "gfx90a", V23),
            ("amdgpu9.42-amd-amdhsa--", "gfx942", V23),
            ("amdgpu12.50s-amd-amdhsa-unknown-gfx1250-strict", "gfx1250-strict", V23),
        ] {
            let (_, target) = Target::parse_full(id).unwrap();
            assert_eq!((target.processor.name, target.llvm), (name, llvm), "{id}");
        }
    }

    #[test]
    fn a_full_id_prints_as_it_was_read() {
        for id in ["amdgcn-amd-amdhsa--gfx9-4-generic:sramecc+:xnack-", "amdgcn----gfx803"] {
            let (triple, target) = Target::parse_full(id).unwrap();
            assert_eq!(target.full_id(&triple), id);
        }
    }

    #[test]
    fn wrong_ids_are_explained() {
        let said = |id| Target::parse(id).unwrap_err().to_string();
        assert!(said("gfx9042").contains("`gfx942`"));
        assert!(said("cayman").contains("R600"));
        assert!(said("gfx1100:xnack+").contains("gfx1100 has no xnack"));
    }
}
