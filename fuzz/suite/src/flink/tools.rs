//! Finding a JDK and Flink's jar, and compiling the bridge with them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tempfile::TempDir;

use super::bridge::QUICK_START;
use super::{FlinkError, Result};

/// A file's name and text.
pub(crate) type JavaSource = (&'static str, &'static str);

macro_rules! sources {
    ($folder:literal: $($name:literal)*) => {
        &[$((concat!($name, ".java"), include_str!(concat!("../../java/", $folder, "/", $name, ".java"))),)*]
    };
}

pub(super) const BRIDGE: &[JavaSource] = sources!("bridge": "Bridge" "Builder" "Codec" "Containers" "Descriptor" "FieldType" "Notation" "Registrations" "Stopwatch");
pub(super) const SAMPLES: &[JavaSource] = sources!("demo": "Everyday" "Samples");
/// What checks a job's serializer. Each finding's test holds all of it.
pub(crate) const CONTRACT: &[JavaSource] = sources!("contract": "Trial" "Contract" "Race" "Sample" "Output" "Elsewhere" "Fault" "Subject" "Own" "Values" "Leaves" "Picture" "Sharing" "Usage" "Turns" "Unguarded" "Loader" "Weaver");
pub(super) const SURVEY: &[JavaSource] = sources!("survey": "Catalogue" "Choice" "Constants" "Main" "Recipe" "Requests" "Resolved" "Shapes" "StaticLoggerBinder" "Watchdog");

/// The first with records.
const OLDEST_JAVA: u32 = 17;

const GET_A_JDK: &str = "Install a JDK of version 17 or later (on Debian, `apt-get install default-jdk-headless`), \
    and put it on the PATH or set JAVA_HOME.";
const GET_A_JAR: &str = "Set FLINK_HOME to an installation of Flink 1.20 or 2.x, or pass its lib/flink-dist-*.jar as --flink-jar. \
    `pip download --no-deps apache-flink-libraries==2.3.0` fetches a zip that holds one in pyflink/lib.";

fn lacks(problem: String, advice: &'static str) -> FlinkError {
    FlinkError::Lacks { problem, advice }
}

/// The bridge, compiled into a folder that lives as long as this does.
pub(super) struct Compiled {
    pub class_path: OsString,
    pub folder: TempDir,
}

/// A job's classes come last, so that its own copy of Kryo or of a logger is not the one that runs.
pub(super) fn compile(jar: Option<&Path>, sources: &[JavaSource], job: &[PathBuf]) -> Result<Compiled> {
    let jar = find_jar(jar, env::var_os("FLINK_HOME"))?;
    let javac = jdk_tool("javac");
    let folder =
        TempDir::with_prefix("truecopy-").map_err(FlinkError::io("create a folder in", env::temp_dir()))?;
    let joined = |paths: Vec<&Path>| {
        env::join_paths(paths).map_err(|error| FlinkError::failed("making a class path", error))
    };
    let mut command = Command::new(&javac);
    command.args(QUICK_START.iter().map(|option| format!("-J{option}")));
    command.args(["-J-Duser.language=en", "-proc:none", "-nowarn", "-encoding", "UTF-8"]);
    command.arg("-cp").arg(joined(vec![&jar])?).arg("-d").arg(folder.path());
    for (name, text) in sources {
        let path = folder.path().join(name);
        fs::write(&path, text).map_err(FlinkError::io("write", &path))?;
        command.arg(path);
    }
    let output = command.output().map_err(|error| no_jdk(&javac, &error))?;
    if !output.status.success() {
        return Err(why_not_compiled(&javac, &jar, &String::from_utf8_lossy(&output.stderr)));
    }
    let paths = [&*jar, folder.path()].into_iter().chain(job.iter().map(PathBuf::as_path));
    Ok(Compiled { class_path: joined(paths.collect())?, folder })
}

pub(super) fn jdk_tool(name: &str) -> PathBuf {
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    home.map_or(name.into(), |home| Path::new(&home).join("bin").join(name))
}

pub(super) fn no_jdk(tool: &Path, error: &io::Error) -> FlinkError {
    lacks(format!("cannot run {}: {error}", tool.display()), GET_A_JDK)
}

fn why_not_compiled(javac: &Path, jar: &Path, errors: &str) -> FlinkError {
    let said =
        Command::new(javac).arg("-version").output().map(|output| [output.stdout, output.stderr].concat());
    let said = String::from_utf8_lossy(said.as_deref().unwrap_or_default()).into_owned();
    let version = said.lines().find_map(|line| line.strip_prefix("javac "));
    match version.and_then(|version| version.split(['.', '-']).next()?.parse::<u32>().ok()) {
        Some(OLDEST_JAVA..) => {
            let first =
                errors.lines().find_map(|line| line.split_once("error: ")).map_or(errors, |(_, error)| error);
            lacks(
                format!("{} is not the dist jar of Flink 1.20 or 2.x: {}", jar.display(), first.trim()),
                GET_A_JAR,
            )
        }
        _ => lacks(format!("{} is too old, or broken: {}", javac.display(), said.trim()), GET_A_JDK),
    }
}

pub(super) fn find_jar(given: Option<&Path>, home: Option<OsString>) -> Result<PathBuf> {
    let jar = match (given, home.filter(|home| !home.is_empty())) {
        (Some(jar), _) => jar.to_owned(),
        (None, Some(home)) => dist_jar_in(&Path::new(&home).join("lib"))?,
        (None, None) => return Err(lacks("this needs Flink's dist jar".to_owned(), GET_A_JAR)),
    };
    let problem = match jar.metadata() {
        Err(error) => format!("cannot read {}: {error}", jar.display()),
        Ok(found) if found.is_dir() => format!("{} is a folder, and not a jar", jar.display()),
        Ok(_) => return Ok(jar),
    };
    Err(lacks(problem, GET_A_JAR))
}

pub(crate) fn dist_jar_in(lib: &Path) -> Result<PathBuf> {
    let is_dist = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("flink-dist") && name.ends_with(".jar")
    };
    let files = fs::read_dir(lib).into_iter().flatten().flatten().map(|file| file.path());
    match <[PathBuf; 1]>::try_from(Vec::from_iter(files.filter(is_dist))) {
        Ok([jar]) => Ok(jar),
        Err(jars) => Err(lacks(
            format!("{} holds {} files called flink-dist*.jar", lib.display(), jars.len()),
            GET_A_JAR,
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jar_is_the_one_given_or_the_only_one_in_flink_home() {
        let home = TempDir::new().unwrap();
        let find = |given: Option<&Path>| {
            find_jar(given, Some(home.path().into())).map_err(|error| error.to_string())
        };
        let add = |name| {
            let jar = home.path().join("lib").join(name);
            fs::create_dir_all(jar.parent().unwrap())
                .and_then(|()| fs::write(&jar, ""))
                .map(|()| jar)
                .unwrap()
        };
        assert!(find(None).unwrap_err().contains("holds 0 files"));
        add("flink-json-2.3.0.jar");
        let new = add("flink-dist-2.3.0.jar");
        assert_eq!(find(None).unwrap(), new);
        let old = add("flink-dist-1.20.1.jar");
        assert!(find(None).unwrap_err().contains("holds 2 files"));
        assert_eq!(find(Some(&new)).unwrap(), new);
        assert_eq!(find(Some(&old)).unwrap(), old);
        assert!(find(Some(home.path())).unwrap_err().contains("is a folder"));
    }

    #[test]
    fn every_java_file_is_embedded() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("java");
        for (name, sources) in
            [("bridge", BRIDGE), ("demo", SAMPLES), ("contract", CONTRACT), ("survey", SURVEY)]
        {
            assert_eq!(fs::read_dir(folder.join(name)).unwrap().count(), sources.len());
        }
    }
}
