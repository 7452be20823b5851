//! A folder of its own for a test that needs files.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::Run;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The names in a folder inside this one, in order.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A call of `gfxas` here, with the words of a line.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfxas"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Self::finish(self.command(line))
    }

    /// A run of a link to `gfxas` that is named by the line's first word.
    #[cfg(unix)]
    pub fn run_as(&self, line: &str) -> Run {
        let (name, rest) = line.split_once(' ').unwrap();
        let mut command = self.command(rest);
        std::os::unix::process::CommandExt::arg0(&mut command, name);
        Self::finish(command)
    }

    fn finish(mut command: Command) -> Run {
        let output = command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Run { status: output.status.code().unwrap(), stdout: output.stdout, stderr }
    }

    /// The output of a run that must succeed without a message.
    #[track_caller]
    pub fn pass(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!((run.status, &*run.stderr), (0, ""), "{line}");
        run.text().into()
    }

    /// Asserts that a run ends with a status, and says something.
    #[track_caller]
    pub fn fail(&self, line: &str, status: i32, says: &str) {
        let run = self.run(line);
        assert!(run.status == status && run.stderr.contains(says), "{line}: {}", run.stderr);
    }
}
