//! Assembles many statements for one instruction set, with less work for what it has seen before.
//!
//! A mnemonic is looked up once, and each of its forms gets a [recipe](super::recipe). Each operand
//! is [read once](super::operand_list). Most statements then need only those look-ups and a few
//! shifts. The general parser takes over for modifiers and rules, and starts again for anything
//! unusual, so the answer is always that of [`Isa::assemble`].

use super::mnemonic::{DUAL_PREFIX, DUAL_SEPARATOR, Mnemonic};
use super::operand_list::OperandList;
use super::phrases::{Key, Phrases};
use super::plain::Facts;
use super::recipe::{Progress, Recipe, Step};
use super::{Cursor, PaddedText, Parser};
use crate::flags::Options;
use crate::{Assembled, Context, Dependence, Error, Isa, Traits};

/// After half this many mnemonics, new ones take the general way.
const MNEMONIC_PLACES: usize = 1 << 11;

/// An assembler of statements that gets quicker as mnemonics repeat.
///
/// ```
/// # use gfxas_isa::{Context, Encoder, Error, Isa, Value};
/// # use gfxas_target::Target;
/// # struct NoSymbols;
/// # impl Context for NoSymbols {
/// #     fn expression(&mut self, _: &str, at: usize, _: bool) -> Result<(Value, usize), Error> {
/// #         Err(Error::new(at..at, "there are no symbols"))
/// #     }
/// #     fn folds_case(&mut self, _: &str) -> bool { false }
/// #     fn lossy(&mut self, _: Error) {}
/// # }
/// let mut encoder = Encoder::new(Isa::new(&Target::parse("gfx942").unwrap()));
/// let assembled = encoder.assemble("v_mov_b32 v1, v2", &mut NoSymbols).unwrap();
/// assert_eq!(assembled.instruction.words(), [0x7e02_0302]);
/// ```
pub struct Encoder {
    isa: Isa,
    text: PaddedText,
    /// Each mnemonic as it is spelt, with its first recipe.
    mnemonics: Phrases<(Mnemonic, u32), MNEMONIC_PLACES>,
    /// Each recipe, and the one for its mnemonic's next form.
    recipes: Vec<(Recipe, Link)>,
    steps: Vec<Step>,
    operands: OperandList,
    /// The first recipe that has not refused the statement.
    current: u32,
    /// Whether `progress` is that of the current recipe.
    has_followed: bool,
    progress: Progress,
}

/// A statement that the encoder has taken in.
#[derive(Debug, Clone, Copy)]
pub struct Recognized {
    mnemonic: u16,
    mnemonic_length: u8,
}

impl Recognized {
    /// The length of its first word.
    #[inline(always)]
    pub fn mnemonic_length(self) -> usize {
        self.mnemonic_length.into()
    }
}

/// Leads to a recipe. Each is worked out only when all earlier forms have refused a statement.
#[derive(Clone, Copy)]
enum Link {
    Unknown,
    To(u32),
    End,
}

impl Encoder {
    /// An encoder that has seen no statement.
    pub fn new(isa: Isa) -> Self {
        Self {
            isa,
            text: PaddedText::EMPTY,
            mnemonics: Phrases::EMPTY,
            recipes: Vec::new(),
            steps: Vec::new(),
            operands: OperandList::EMPTY,
            current: 0,
            has_followed: false,
            progress: Progress::NONE,
        }
    }

    /// The instruction set.
    pub fn isa(&self) -> &Isa {
        &self.isa
    }

    /// Assembles one statement, from its mnemonic to its end, with no comment or line end in it.
    pub fn assemble(
        &mut self,
        statement: &str,
        context: &mut dyn Context,
    ) -> Result<Assembled, Error> {
        let Some(recognized) = self.recognize(statement).or_else(|| self.learn(statement)) else {
            return self.isa.assemble(statement, context);
        };
        let known = self.assemble_known(recognized, context.symbols_version()).copied();
        known.map_or_else(|| self.assemble_recognized(recognized, statement, context), Ok)
    }

    /// Forgets what operands have stood for, where names have been given to registers or taken away.
    pub fn forget_operands(&mut self) {
        self.operands.forget();
    }

    /// Takes in a statement if it starts with a mnemonic that has been [learnt](Self::learn), and
    /// is no label or assignment.
    #[inline(always)]
    pub fn recognize(&mut self, statement: &str) -> Option<Recognized> {
        self.text.load(statement);
        let (key, mnemonic_length) = mnemonic_key(&self.text)?;
        let (mnemonic, &(_, first_recipe)) = self.mnemonics.find(&key).ok()?;
        let start = self.text.after_blanks(mnemonic_length);
        self.operands.start_at(start);
        (self.current, self.has_followed) = (first_recipe, false);
        (!matches!(self.text.byte(start), b':' | b'=')).then_some(Recognized {
            mnemonic: mnemonic as u16,
            mnemonic_length: mnemonic_length as u8,
        })
    }

    /// [`Self::recognize`] for a statement whose mnemonic may be new.
    #[inline(never)]
    pub fn learn(&mut self, statement: &str) -> Option<Recognized> {
        self.text.load(statement);
        let (key, length) = mnemonic_key(&self.text)?;
        if let Err(place) = self.mnemonics.find(&key) {
            let mut cursor = Cursor::new(statement);
            // A pair in capitals would be known by its first mnemonic alone.
            let is_whole_key = cursor.word().len() == length
                && statement.contains(DUAL_SEPARATOR) == statement.starts_with(DUAL_PREFIX);
            let mnemonic =
                Mnemonic::read(&cursor).filter(|_| is_whole_key && !self.mnemonics.is_full())?;
            let first = self.add_recipe(mnemonic, 0)?;
            self.mnemonics.insert(place, key, (mnemonic, first));
        }
        self.recognize(statement)
    }

    /// Assembles the recognized statement if its operands are known and a recipe is all it needs.
    #[inline(always)]
    pub fn assemble_known(
        &mut self,
        statement: Recognized,
        symbols_version: u64,
    ) -> Option<&Assembled> {
        loop {
            let (recipe, _) = &self.recipes[self.current as usize];
            let (free_scalars, steps) = (recipe.free_scalars?, recipe.steps_in(&self.steps));
            self.operands.find(&self.text, steps.len(), symbols_version).then_some(())?;
            if self.progress.follow(&recipe.blank, steps, self.operands.read()) {
                let has_ended =
                    self.operands.start_of(self.progress.steps) == self.text.statement().len();
                let is_whole = self.progress.steps == steps.len();
                if has_ended && is_whole && self.progress.scalar_reads <= free_scalars {
                    return Some(&self.progress.assembled);
                }
                // If the statement has ended too soon, the next form may need fewer operands.
                self.has_followed = is_whole || !has_ended;
                (!self.has_followed).then_some(())?;
            }
            self.go_to_next_recipe(statement)?;
        }
    }

    /// What the operands of the recognized statement depend on, as far as they were found by text.
    #[inline]
    pub fn dependence(&self) -> Dependence {
        let is_symbolic = self.operands.read().iter().any(|it| it.facts.contains(Facts::SYMBOLIC));
        if is_symbolic { Dependence::Symbols } else { Dependence::TextAlone }
    }

    /// Assembles the recognized statement, whatever it needs.
    #[inline(never)]
    pub fn assemble_recognized(
        &mut self,
        recognized: Recognized,
        statement: &str,
        context: &mut dyn Context,
    ) -> Result<Assembled, Error> {
        loop {
            let (recipe, _) = &self.recipes[self.current as usize];
            let steps = recipe.steps_in(&self.steps);
            let fits = std::mem::take(&mut self.has_followed) || {
                self.operands.read_up_to(steps.len(), &self.isa, &self.text, context);
                self.progress.follow(&recipe.blank, steps, self.operands.read())
            };
            if fits {
                let Progress { steps: done, scalar_reads, .. } = self.progress;
                let start = self.operands.start_of(done);
                if (start, done) == (statement.len(), steps.len())
                    && Some(scalar_reads) <= recipe.free_scalars
                {
                    return Ok(self.progress.assembled);
                }
                let mut parser =
                    Parser::new(&self.isa, Cursor::after(statement, start), &self.text, context);
                let next_slot = steps.get(done).map_or(recipe.next_slot, |step| step.slot);
                self.hand_over(&steps[..done], next_slot, &mut parser);
                if parser.fill_from(next_slot.into()).is_ok() {
                    if parser.is_final() {
                        return Ok(parser.finish());
                    }
                    break;
                }
            }
            if self.go_to_next_recipe(recognized).is_none() {
                break;
            }
        }
        self.isa.assemble(statement, context)
    }

    /// Puts the parser in the state that it would be in at `next_slot`, had it done the steps itself.
    #[inline(always)]
    fn hand_over(&self, done: &[Step], next_slot: u8, parser: &mut Parser) {
        parser.resume(&self.progress);
        for (index, (step, operand)) in done.iter().zip(self.operands.read()).enumerate() {
            let start = self.operands.start_of(index);
            parser.cursor.token_end = start + usize::from(operand.length);
            parser.note_written(step.slot.into(), start..parser.cursor.token_end);
        }
        if usize::from(next_slot) > done.len() {
            let passed = parser.instruction.slots().take(next_slot.into());
            parser.scalar_reads +=
                passed.filter(|it| it.options.intersects(Options::IMPLIED)).count() as u8;
        }
    }

    #[inline(always)]
    fn go_to_next_recipe(&mut self, statement: Recognized) -> Option<()> {
        self.current = match self.recipes[self.current as usize].1 {
            Link::To(number) => number,
            Link::Unknown => self.link_next_recipe(statement)?,
            Link::End => return None,
        };
        Some(())
    }

    #[cold]
    fn link_next_recipe(&mut self, statement: Recognized) -> Option<u32> {
        let (mnemonic, first) = self.mnemonics[statement.mnemonic.into()];
        let known = std::iter::successors(Some(first), |&number| {
            if let Link::To(next) = self.recipes[number as usize].1 { Some(next) } else { None }
        });
        let next = self.add_recipe(mnemonic, known.count());
        self.recipes[self.current as usize].1 = next.map_or(Link::End, Link::To);
        next
    }

    /// Works out the recipe for a mnemonic's `nth` form, if it has so many.
    fn add_recipe(&mut self, mnemonic: Mnemonic, nth: usize) -> Option<u32> {
        let form = self.isa.profiles().flat_map(|profile| mnemonic.forms(profile)).nth(nth)?;
        self.recipes.push((Recipe::new(form, &self.isa, &mut self.steps), Link::Unknown));
        Some(self.recipes.len() as u32 - 1)
    }
}

impl Parser<'_> {
    /// Whether the form that has matched keeps its rules, and no later form could be preferred.
    fn is_final(&mut self) -> bool {
        let may_give_way = self.has_folded_negation && self.instruction.traits().has(Traits::DUAL);
        !may_give_way && self.check_rules(self.instruction.form).is_ok()
    }
}

/// The key of a statement's mnemonic, and the length of its first word.
#[inline(always)]
fn mnemonic_key(text: &PaddedText) -> Option<(Key, usize)> {
    let length = text.distance_to(0, b' ', b' ')?;
    let is_dual = text.from(0).starts_with(DUAL_PREFIX.as_bytes());
    Some((if is_dual { dual_key(text, length)? } else { text.first_bytes(0, length) }, length))
}

/// Both mnemonics of a dual instruction share a key, without their prefix. The top bit, which no
/// other key has, marks it.
#[inline(never)]
fn dual_key(text: &PaddedText, first_length: usize) -> Option<Key> {
    let mut joint = first_length;
    while !text.from(joint).starts_with(DUAL_SEPARATOR.as_bytes()) {
        (text.byte(joint) != 0).then_some(())?;
        joint += 1 + text.distance_to(joint + 1, b':', 0).unwrap_or(size_of::<Key>() - 1);
    }
    let second = text.after_blanks(joint + DUAL_SEPARATOR.len());
    text.from(second).starts_with(DUAL_PREFIX.as_bytes()).then_some(())?;
    let half = |start: usize, length: usize| {
        let length =
            length.checked_sub(DUAL_PREFIX.len()).filter(|&it| it < size_of::<Key>() / 2)?;
        Some(text.first_bytes(start + DUAL_PREFIX.len(), length))
    };
    let (x, y) = (half(0, first_length)?, half(second, text.distance_to(second, b' ', b' ')?)?);
    Some([x[0], x[1], y[0], y[1] | 1 << 63])
}
