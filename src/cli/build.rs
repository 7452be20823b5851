//! Assembling and linking files, for `asm` and `cc`. Several files go in parallel.

use std::path::{Path, PathBuf};

use gfxas::check::{self, Report};
use gfxas::{Diagnostic, Location, Options, Source};
use gfxas_asm::{self as asm, Assembly};
use gfxas_check::Code;
use gfxas_object::link::{self, Input};
use gfxas_object::{Object, SectionId};

use super::check::show;
use super::depfile::Rule;
use super::files;
use super::progress::Progress;
use super::report::{self, Failure, Outcome, usage};

/// A source to assemble, or a relocatable object to link as it is.
pub struct Job {
    pub path: PathBuf,
    pub options: Options,
    /// How to check it, if at all. An input that fails its check gives no output.
    pub checks: Option<check::Options>,
}

/// How far to take each input.
#[derive(Clone, Copy)]
pub enum Stage {
    Relocatable,
    Linked,
}

/// An input that has been read.
struct Unit<'a> {
    job: &'a Job,
    name: String,
    contents: files::Contents,
}

/// What came of an input besides its object.
#[derive(Default)]
struct Log {
    diagnostics: Vec<Diagnostic>,
    printed: String,
    included: Vec<PathBuf>,
    report: Option<Report>,
}

impl<'a> Unit<'a> {
    fn new((job, contents): (&'a Job, files::Contents)) -> Self {
        Self { job, name: files::input_name(&job.path), contents }
    }

    fn is_object(&self) -> bool {
        self.contents.starts_with(b"\x7fELF")
    }

    fn assemble<T>(&self, options: &Options, take: impl FnOnce(Assembly) -> T) -> T {
        take(asm::assemble(&Source::decode(&self.name, &self.contents), options, &files::load))
    }

    fn object(&self, log: &mut Log) -> Outcome<Object<'_>> {
        if self.is_object() {
            let parsed = Object::parse(&self.contents);
            let object = parsed.map_err(|error| error.at(Location::file(&self.name)))?;
            if let Some(checks) = &self.job.checks {
                log.add_report(check::binary(&self.name, &self.contents, checks)?)?;
            }
            return Ok(object);
        }
        self.assemble(&self.job.options, |assembly| {
            log.diagnostics.extend(assembly.diagnostics);
            log.printed.push_str(&assembly.printed);
            log.included.extend(assembly.dependencies);
            let object = assembly.object.ok_or(Failure::Input(Vec::new()))?;
            if let (Some(checks), Some(target)) = (&self.job.checks, assembly.target) {
                let origins = Some(assembly.origins);
                let code = Code::of_object(&self.name, object.clone(), target, origins)?;
                log.add_report(code.check(checks)?)?;
            }
            Ok(object)
        })
    }

    /// The line of the instruction at an offset. Only a failed link pays for assembling again.
    fn locate(&self, section: SectionId, offset: u64) -> Option<Location> {
        let mut options = self.job.options.clone();
        options.record_origins = true;
        let find = |Assembly { origins, .. }: Assembly| {
            origins.nearest(section, offset).map(|origin| origins.location(origin))
        };
        if self.is_object() { None } else { self.assemble(&options, find) }
    }
}

impl Log {
    /// Keeps a report to show later, and fails if the report does.
    fn add_report(&mut self, report: Report) -> Outcome {
        if self.report.insert(report).fails() { Err(Failure::Input(Vec::new())) } else { Ok(()) }
    }

    /// Runs `work`, and keeps the errors that it finds in its input.
    fn of<T>(work: impl FnOnce(&mut Self) -> Outcome<T>) -> (Outcome<T>, Self) {
        let mut log = Self::default();
        let mut outcome = work(&mut log);
        if let Err(Failure::Input(errors)) = &mut outcome {
            log.diagnostics.append(errors);
        }
        (outcome, log)
    }
}

/// What came of one input: the result of the work on it, and the files that it included.
type Built<T> = (Outcome<T>, Vec<PathBuf>);

/// Does some work on each item, then shows the logs in order, whatever the number of threads.
fn for_each<'a, I: Sync, T: Send>(
    items: &'a [I],
    work: impl Fn(&'a I, &mut Log) -> Outcome<T> + Sync,
) -> Outcome<Vec<Built<T>>> {
    let progress = Progress::new(items.len());
    let one = |item| {
        let done = Log::of(|log| work(item, log));
        progress.advance();
        done
    };
    let done = gfxas_threads::map(items, one);
    drop(progress);
    for (_, log) in &done {
        if !log.printed.is_empty() {
            files::write_text(Path::new("-"), &log.printed)?;
        }
        report::show(&log.diagnostics);
    }
    let reports: Vec<_> = done.iter().filter_map(|(_, log)| log.report.as_ref()).collect();
    show::findings(&reports, false);
    Ok(done.into_iter().map(|(outcome, log)| (outcome, log.included)).collect())
}

fn link_units(units: &[Unit], objects: &[Object], options: &link::Options) -> Outcome<Vec<u8>> {
    let locators: Vec<_> =
        units.iter().map(|unit| |section, offset| unit.locate(section, offset)).collect();
    let mut inputs: Vec<_> =
        units.iter().zip(objects).map(|(unit, object)| Input::new(&unit.name, object)).collect();
    for (input, locate) in inputs.iter_mut().zip(&locators) {
        input.locate = Some(locate);
    }
    Ok(link::link(&inputs, options)?)
}

/// Makes one code object of all inputs.
pub fn together(jobs: &[Job], output: &Path, options: &link::Options) -> Outcome<Rule> {
    let inputs: Vec<_> = jobs.iter().map(|job| job.path.clone()).collect();
    let units: Vec<_> = jobs.iter().zip(files::open_all(&inputs)?).map(Unit::new).collect();
    let (objects, included): (Vec<_>, Vec<_>) = for_each(&units, Unit::object)?.into_iter().unzip();
    let objects = objects.into_iter().collect::<Outcome<Vec<_>>>()?;
    files::write(output, &link_units(&units, &objects, options)?)?;
    Ok(Rule { output: output.into(), inputs, included: included.concat() })
}

/// Makes a file of each input. The size limit in `options` holds for relocatable objects too.
pub fn apart(jobs: &[(Job, PathBuf)], stage: Stage, options: &link::Options) -> Outcome<Vec<Rule>> {
    refuse_shared_outputs(jobs)?;
    let built = for_each(jobs, |(job, _), log| {
        let units = [Unit::new((job, files::open(&job.path)?))];
        let objects = [units[0].object(log)?];
        let bytes = match stage {
            Stage::Linked => return link_units(&units, &objects, options),
            _ if units[0].is_object() => Err(Diagnostic::error("this file is already assembled")),
            Stage::Relocatable => objects[0].to_bytes_within(options.max_output_size),
        };
        Ok(bytes.map_err(|error| error.at(Location::file(&units[0].name)))?)
    })?;
    // One source may include another's output, so nothing is written until all have been read.
    if jobs.len() > 1 {
        jobs.iter().try_for_each(|(_, output)| files::refuse_replacing_input(output))?;
    }
    let write = |((job, output), (bytes, included)): (&(Job, PathBuf), Built<Vec<u8>>)| {
        files::write(output, &bytes?)?;
        Ok(Rule { output: output.clone(), inputs: vec![job.path.clone()], included })
    };
    report::all(gfxas_threads::map(jobs.iter().zip(built), write))
}

/// The input's file name with another extension.
pub fn output_name(input: &Path, extension: &str) -> PathBuf {
    Path::new(input.file_name().unwrap_or_default()).with_extension(extension)
}

fn refuse_shared_outputs(jobs: &[(Job, PathBuf)]) -> Outcome {
    let mut sorted: Vec<_> = jobs.iter().collect();
    sorted.sort_by_key(|(_, output)| output);
    match sorted.windows(2).find(|pair| pair[0].1 == pair[1].1) {
        Some([(first, output), (second, _)]) => {
            let [first, second, output] =
                [&first.path, &second.path, output].map(|path| path.display());
            Err(usage(format!("`{first}` and `{second}` would both be written to `{output}`")))
        }
        _ => Ok(()),
    }
}
