//! The events of symbols.

use std::ops::Range;

use super::{Definition, Labels, Scope, SymbolId};
use crate::session::events::NameKind;

impl Scope<'_, '_> {
    /// Notes that a range of the current line uses a symbol.
    #[inline]
    pub fn record_use(&mut self, id: SymbolId, at: Range<usize>) {
        if self.session.recorder.is_some() {
            self.record(id, at, false);
        }
    }

    /// Notes that a range of the current line has defined a symbol.
    #[inline]
    pub fn record_definition(&mut self, id: SymbolId, at: Range<usize>) {
        if self.session.recorder.is_some() {
            self.record(id, at, true);
        }
    }

    #[cold]
    fn record(&mut self, id: SymbolId, at: Range<usize>, is_definition: bool) {
        let value = match self.symbols[id].definition {
            Definition::Constant(value) => Some(value),
            Definition::Register(_) => return,
            _ => None,
        };
        if let Some(recorder) = &mut self.session.recorder {
            let name = recorder.shared(NameKind::Symbol, self.symbols.name(id));
            recorder.note(name, at, is_definition, value);
        }
    }

    /// Gives each recorded symbol its last value, and tells labels from other symbols.
    pub fn record_values(&mut self) {
        let Some(mut recorder) = self.session.recorder.take() else { return };
        for name in recorder.names_mut().iter_mut().filter(|name| name.kind == NameKind::Symbol) {
            let Some(id) = self.symbols.find(&name.text) else { continue };
            name.value = match self.symbols[id].definition {
                Definition::Label(position) => {
                    name.kind = NameKind::Label;
                    self.sections.is_laid_out().then(|| self.sections.offset_of(position) as i64)
                }
                _ => self.evaluate_symbol(id, Labels::Measured).and_then(|it| it.as_number()).ok(),
            };
        }
        self.session.recorder = Some(recorder);
    }
}
