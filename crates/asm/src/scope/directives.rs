//! Directives that say how the object lists symbols.

use gfxas_object::{Binding, SymbolKind, Visibility};

use super::{Directives, Scope, SymbolId};
use crate::cursor::Cursor;
use crate::error::Error;

pub const DIRECTIVES: Directives = &[
    (".globl", |scope, cursor| bind(scope, cursor, Binding::Global)),
    (".global", |scope, cursor| bind(scope, cursor, Binding::Global)),
    (".weak", |scope, cursor| bind(scope, cursor, Binding::Weak)),
    (".local", |scope, cursor| bind(scope, cursor, Binding::Local)),
    (".hidden", |scope, cursor| restrict(scope, cursor, Visibility::Hidden)),
    (".internal", |scope, cursor| restrict(scope, cursor, Visibility::Internal)),
    (".protected", |scope, cursor| restrict(scope, cursor, Visibility::Protected)),
    (".type", kind),
    (".size", size),
    (".addrsig", list_address_significance),
    (".addrsig_sym", address_significant),
    (".extern", |_, cursor| cursor.ignore_rest()),
    (".no_dead_strip", |scope, cursor| cursor.each(|cursor| scope.mention(cursor).map(drop))),
];

const KINDS: [(&str, &str, SymbolKind); 6] = [
    ("function", "STT_FUNC", SymbolKind::Function),
    ("object", "STT_OBJECT", SymbolKind::Object),
    ("notype", "STT_NOTYPE", SymbolKind::None),
    ("tls_object", "STT_TLS", SymbolKind::Tls),
    ("common", "STT_COMMON", SymbolKind::Object),
    ("gnu_unique_object", "gnu_unique_object", SymbolKind::Object),
];

impl Scope<'_, '_> {
    /// Reads a symbol's name, which gives it its turn in the symbol table.
    pub fn mention(&mut self, cursor: &mut Cursor) -> Result<SymbolId, Error> {
        let id = self.symbol(cursor)?;
        self.symbols.register(id);
        Ok(id)
    }
}

fn bind(scope: &mut Scope, cursor: &mut Cursor, binding: Binding) -> Result<(), Error> {
    cursor.each(|cursor| {
        let at = cursor.here();
        let id = scope.mention(cursor)?;
        let symbol = &mut scope.symbols[id];
        if symbol.temporary && binding != Binding::Local {
            return Err(Error::new(at, "a name that starts with `.L` stays out of the object"));
        }
        let Some(old) = symbol.binding.replace(binding).filter(|&old| old != binding) else {
            return Ok(());
        };
        let old = format!("{old:?}").to_lowercase();
        let change =
            Error::new(at, format!("`{}` was declared {old} before", scope.symbols.name(id)));
        if binding != Binding::Weak {
            return Err(change);
        }
        scope.session.warn(change);
        Ok(())
    })
}

fn restrict(scope: &mut Scope, cursor: &mut Cursor, visibility: Visibility) -> Result<(), Error> {
    cursor.each(|cursor| scope.mention(cursor).map(|id| scope.symbols[id].visibility = visibility))
}

/// `.type name, @function`
fn kind(scope: &mut Scope, cursor: &mut Cursor) -> Result<(), Error> {
    let id = scope.mention(cursor)?;
    cursor.eat(b',');
    _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'#');
    let (before, name) = (*cursor, cursor.name()?);
    let found = KINDS.iter().find(|row| row.0 == name || row.1 == name);
    let &(_, _, kind) = found.ok_or_else(|| before.expected("`function`, `object` or `notype`"))?;
    let symbol = &mut scope.symbols[id];
    // A second type counts only if it says more than the first.
    if kind as u8 > symbol.kind as u8
        || symbol.kind == SymbolKind::HsaKernel && kind != SymbolKind::None
    {
        symbol.kind = kind;
    }
    if name == "gnu_unique_object" {
        symbol.binding = Some(Binding::Unique);
    }
    Ok(())
}

/// `.size name, expression`
fn size(scope: &mut Scope, cursor: &mut Cursor) -> Result<(), Error> {
    let id = scope.symbol(cursor)?;
    cursor.expect(b',')?;
    let site = scope.session.site(cursor.at);
    let size = scope.expression(cursor)?;
    scope.symbols.sizes.insert(id, (size, site));
    Ok(())
}

fn list_address_significance(scope: &mut Scope, _: &mut Cursor) -> Result<(), Error> {
    scope.symbols.lists_address_significance = true;
    Ok(())
}

fn address_significant(scope: &mut Scope, cursor: &mut Cursor) -> Result<(), Error> {
    let id = scope.symbol(cursor)?;
    scope.symbols.address_significant.push(id);
    Ok(())
}
