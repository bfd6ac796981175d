//! Reads the configuration of bun, vitest, jest, mocha and node:test.

use regex::Regex;
use serde_json::{Map, Value};

use super::evaluate::{OPEN, evaluate};
use super::matcher::{Content, Matcher, globs};
use super::{Config, strings};
use crate::imports::{Alias, UNKNOWN, paths};
use crate::test_runner::Framework;
use crate::test_runner::detect::Script;
use crate::test_runner::project::Project;

const CODE: &str = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}";

/// The options that name a module which every test depends on.
const SETUP_OPTIONS: &str = "setupFiles setupFilesAfterEnv globalSetup globalTeardown testEnvironment environment \
    transform resolver snapshotSerializers preset testRunner runner require file import loader preload";
const SETUP_FLAGS: [&str; 10] = [
    "-r",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
    "--file",
    "--preload",
    "--setupFiles",
    "--setupFilesAfterEnv",
    "--globalSetup",
];

/// The config file that the framework would find in `folder`.
pub fn file_of(project: &Project, framework: Framework, folder: &str) -> Option<String> {
    let stems: &[&str] = match framework {
        Framework::Vitest => &["vitest.config", "vite.config"],
        Framework::Jest => &["jest.config"],
        Framework::Mocha => &[".mocharc"],
        _ => &[],
    };
    first_file(project, folder, stems)
}

fn first_file(project: &Project, folder: &str, stems: &[&str]) -> Option<String> {
    let extensions = ["ts", "mts", "cts", "js", "mjs", "cjs", "json", "jsonc", "yaml", "yml"];
    let names = stems.iter().flat_map(|stem| extensions.map(|extension| format!("{stem}.{extension}")));
    names.map(|name| paths::child(folder, &name)).find(|file| project.is_listed(file))
}

pub fn read(project: &Project, framework: Framework, folder: &str, script: &Script) -> Config {
    let mut reader = Reader { project, framework, script, config: Config::default() };
    let named = script.values(&["-c", "--config"]).pop().and_then(|file| paths::join(folder, file));
    let values = match framework {
        Framework::Bun => project.toml("", &named.unwrap_or_else(|| paths::child(folder, "bunfig.toml"))),
        _ => reader.load(named, folder),
    };
    match framework {
        Framework::Bun => reader.bun(folder, &values),
        Framework::Vitest | Framework::Jest => reader.with_projects(folder, &values),
        Framework::Mocha => reader.mocha(folder, &values),
        _ => reader.node(folder),
    }
    let by_node = script.node_flags.iter().map(|flag| flag.rsplit('=').next().unwrap_or(flag));
    reader.add_setup(folder, script.values(&SETUP_FLAGS).into_iter().chain(by_node));
    Config { values, ..reader.config }
}

/// Whether part of a value is only known at run time.
fn is_unsure(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(UNKNOWN),
        Value::Array(items) => items.iter().any(is_unsure),
        _ => false,
    }
}

/// Whether an options object may have fields that we cannot see.
fn is_open(options: &Value) -> bool {
    options.is_string() || options.is_array() || options.get(OPEN).is_some()
}

/// A list of patterns to leave out counts only if all of it is known.
fn exclusions(value: &Value) -> Vec<&str> {
    if is_unsure(value) { Vec::new() } else { strings(value) }
}

/// The flat keys and lists that a `.mocharc.yml` has.
fn read_yaml(text: &str) -> Value {
    let mut fields = Map::new();
    let mut key = "";
    for line in
        text.lines().map(|line| line.split(" #").next().unwrap_or(line).trim()).filter(|line| !line.starts_with('#'))
    {
        let value =
            line.strip_prefix("- ").or_else(|| line.split_once(':').inspect(|(name, _)| key = name).map(|(_, it)| it));
        let value = value.unwrap_or_default().trim();
        let items =
            value.strip_prefix('[').map_or(vec![value], |list| list.trim_end_matches(']').split(", ").collect());
        if let Value::Array(list) = fields.entry(key).or_insert(Value::Array(Vec::new())) {
            list.extend(
                items.iter().filter(|item| !item.is_empty()).map(|item| item.trim_matches(['"', '\'', ' ']).into()),
            );
        }
    }
    fields.into()
}

struct Reader<'a> {
    project: &'a Project,
    framework: Framework,
    script: &'a Script,
    config: Config,
}

impl Reader<'_> {
    fn load(&mut self, named: Option<String>, folder: &str) -> Value {
        match named.or_else(|| file_of(self.project, self.framework, folder)) {
            Some(file) if matches!(paths::extension(&file), "yml" | "yaml") => read_yaml(&self.project.read(&file)),
            Some(file) => {
                let values = evaluate(self.project, &file);
                self.config.files.push(file);
                values
            }
            None => self.project.json(folder, "package.json")[self.framework.to_string()].clone(),
        }
    }

    fn add_setup<'s>(&mut self, folder: &str, modules: impl IntoIterator<Item = &'s str>) {
        let from = paths::child(folder, "package.json");
        for module in modules {
            let module = module.replace("<rootDir>", ".");
            // `test/setup.js` may be a path or a package.
            self.config.setup.extend([(from.clone(), format!("./{module}")), (from.clone(), module)]);
        }
    }

    fn add_setup_options(&mut self, folder: &str, options: &Value) {
        for value in SETUP_OPTIONS.split_ascii_whitespace().map(|key| &options[key]) {
            self.add_setup(folder, strings(value));
            // `resolve(root, 'test/setup.ts')`: the end of the path is known.
            let listed = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let computed = listed.iter().filter_map(Value::as_str).filter(|path| path.contains(UNKNOWN));
            self.add_setup(folder, computed.filter(|path| !path.ends_with(UNKNOWN)));
        }
    }

    /// For patterns that only running the config could tell: any file that declares a test. The
    /// framework then drops those that are not its own.
    fn add_any_test(&mut self, base: &str) {
        self.config.finds_its_own_tests = true;
        self.config.matchers.push(Matcher::new(base, &[format!("**/*.{CODE}")]).holding(Content::JavaScriptTests));
    }

    fn bun(&mut self, folder: &str, bunfig: &Value) {
        let options = &bunfig["test"];
        let base = options["root"].as_str().and_then(|root| paths::join(folder, root));
        let named = Matcher::new(base.as_deref().unwrap_or(folder), &[format!("**/*[._]{{test,spec}}.{CODE}")]);
        let ignored = [
            strings(&options["pathIgnorePatterns"]),
            self.script.values(&["--path-ignore-patterns"]),
            vec!["**/.*/**"],
        ];
        self.config.matchers.push(named.excluding(&ignored.concat()));
        self.add_setup_options(folder, options);
        self.add_setup_options(folder, bunfig);
    }

    fn node(&mut self, folder: &str) {
        let named = |root: &str| {
            [format!("{root}/**/test/**/*.{CODE}"), format!("{root}/**/{{test,test-*,*[._-]test}}.{CODE}")]
        };
        let include = self.script.paths.iter().map(|path| path.trim_end_matches('/')).flat_map(|path| {
            match (self.project.absolute(folder).join(path).is_dir(), paths::name(path)) {
                (true, "test") => vec![format!("{path}/**/*.{CODE}")],
                (true, _) => named(path).into(),
                (false, _) => vec![path.to_owned()],
            }
        });
        let mut include: Vec<_> = include.collect();
        if include.is_empty() {
            // Node looks for TypeScript only when it can run it, which takes a loader or a new version.
            let has_loader = self.script.wrapper.is_some() || !self.script.flags().is_empty();
            let typed = format!("**/*[._-]test.{CODE}");
            include = named(".").map(|glob| if has_loader { glob } else { glob.replace(CODE, "{js,mjs,cjs}") }).into();
            include.push(typed);
        }
        self.config.matchers.push(Matcher::new(folder, &include).excluding(&["**/*.d.ts"]));
    }

    fn mocha(&mut self, folder: &str, options: &Value) {
        let script = self.script;
        let listed = |key: &str, flag: &str| [strings(&options[key]), script.values(&[flag])].concat();
        let mut specs = listed("spec", "--spec");
        specs.extend(script.paths.iter().map(String::as_str));
        let extensions = listed("extension", "--extension")
            .iter()
            .flat_map(|it| it.split(','))
            .map(|it| it.trim_matches('.'))
            .collect::<Vec<_>>();
        let extensions = if extensions.is_empty() { "js,cjs,mjs".to_owned() } else { extensions.join(",") };
        let is_recursive =
            script.has_flag("--recursive") || !matches!(options["recursive"], Value::Null | Value::Bool(false));
        let depth = if is_recursive { "**/*" } else { "*" };
        let include: Vec<_> = (specs.iter().copied().chain(specs.is_empty().then_some("test")))
            .flat_map(|spec| {
                let spec = spec.trim_end_matches('/');
                [spec.to_owned(), format!("{spec}.{{{extensions}}}"), format!("{spec}/{depth}.{{{extensions}}}")]
            })
            .collect();
        let ignored = [
            exclusions(&options["ignore"]),
            exclusions(&options["exclude"]),
            script.values(&["--ignore", "--exclude"]),
        ];
        let loaded = Matcher::new(folder, &include).excluding(&ignored.concat());
        // Mocha loads every match, so those that hold only root hooks or globals set up the rest.
        let sets_up =
            |file: &&String| loaded.matches(self.project, file) && !Content::JavaScriptTests.is_in(self.project, file);
        let helpers =
            self.project.below(folder).iter().filter(sets_up).map(|file| (String::new(), format!("./{file}")));
        self.config.setup.extend(helpers);
        self.config.matchers.push(loaded.holding(Content::JavaScriptTests));
        if is_open(options) || is_unsure(&options["spec"]) {
            self.add_any_test(folder);
        }
        self.add_setup_options(folder, options);
    }

    /// vitest and jest: a configuration, and the projects that it may list.
    fn with_projects(&mut self, folder: &str, values: &Value) {
        let workspace = first_file(self.project, folder, &["vitest.workspace", "vitest.projects"]);
        let listed = match (self.framework, workspace) {
            (Framework::Jest, _) => values["projects"].clone(),
            (_, Some(file)) => evaluate(self.project, &file),
            _ => values["test"].get("projects").unwrap_or(&values["test"]["workspace"]).clone(),
        };
        let own_matchers = self.config.matchers.len();
        self.project_options(folder, values);
        let Some(projects) = listed.as_array().filter(|_| !is_unsure(&listed)) else {
            return if listed.is_null() { () } else { self.add_any_test(folder) };
        };
        self.config.matchers.truncate(own_matchers);
        for inline in projects.iter().filter(|project| project.is_object()) {
            self.project_options(folder, inline);
        }
        let patterns = projects
            .iter()
            .filter_map(Value::as_str)
            .map(|glob| glob.replace("<rootDir>", ".").trim_end_matches('/').to_owned());
        let patterns = globs(&patterns.collect::<Vec<_>>());
        let is_listed = |path: &str| paths::inside(folder, path).is_some_and(|inner| patterns.is_match(inner));
        let files = self.project.below(folder);
        let mut members: Vec<_> = files
            .iter()
            .flat_map(|file| paths::folders_above(file))
            .filter(|it| is_listed(it))
            .map(|it| (it, None))
            .collect();
        members.extend(
            files
                .iter()
                .filter(|file| file.contains("config") && is_listed(file))
                .map(|it| (paths::folder(it), Some(it.clone()))),
        );
        members.sort_unstable();
        members.dedup();
        for (member, file) in members {
            let values = self.load(file, member);
            self.project_options(member, &values);
            self.config.projects.push(member.to_owned());
        }
        // A project that we could not place, such as the root itself.
        if self.config.matchers.len() == own_matchers
            || strings(&listed).iter().any(|it| matches!(it.trim_end_matches('/'), "." | "<rootDir>"))
        {
            self.project_options(folder, values);
        }
    }

    fn project_options(&mut self, folder: &str, values: &Value) {
        match self.framework {
            Framework::Jest => self.jest(folder, values),
            _ => self.vitest(folder, values),
        }
    }

    /// `folder`, or the folder that the first of `choices` leads to from it.
    fn moved(folder: &str, choices: &[Vec<&str>]) -> String {
        let moved = choices.iter().flatten().next().and_then(|to| paths::join(folder, &to.replace("<rootDir>", ".")));
        moved.unwrap_or_else(|| folder.to_owned())
    }

    fn vitest(&mut self, folder: &str, values: &Value) {
        let options = &values["test"];
        let root = Self::moved(
            folder,
            &[self.script.values(&["--root", "-r"]), strings(&options["root"]), strings(&values["root"])],
        );
        let base = Self::moved(&root, &[self.script.values(&["--dir"]), strings(&options["dir"])]);
        let default = format!("**/*.{{test,spec}}.{CODE}");
        let (mut negated, mut include): (Vec<_>, Vec<_>) =
            strings(&options["include"]).into_iter().partition(|it| it.starts_with('!'));
        let is_unknown =
            is_unsure(&options["include"]) || options["include"].is_null() && (is_open(values) || is_open(options));
        if include.is_empty() || is_unknown {
            include.push(&default);
        }
        negated.iter_mut().for_each(|glob| *glob = glob.trim_start_matches('!'));
        let exclude = [exclusions(&options["exclude"]), self.script.values(&["--exclude"]), negated].concat();
        self.config.matchers.push(Matcher::new(&base, &include).excluding(&exclude));
        self.config
            .matchers
            .push(Matcher::new(&base, &strings(&options["includeSource"])).holding(Content::JavaScriptTests));
        if is_unknown {
            self.add_any_test(&base);
        }
        self.add_setup_options(&root, options);

        for aliases in [&values["resolve"]["alias"], &options["alias"]] {
            let by_key = aliases.as_object().into_iter().flatten().map(|(find, to)| (Value::from(find.as_str()), to));
            let by_entry = aliases.as_array().into_iter().flatten().map(|it| (it["find"].clone(), &it["replacement"]));
            for (find, to) in by_key.chain(by_entry) {
                let Some(to) = to.as_str() else { continue };
                let to = if to.starts_with('/') { format!(".{to}") } else { to.to_owned() };
                match (find.as_str(), find["regex"].as_str()) {
                    (Some(name), _) if name.ends_with('/') => {
                        self.add_alias(&root, &format!("^{}", regex::escape(name)), &format!("{to}/"))
                    }
                    (Some(name), _) => {
                        self.add_alias(&root, &format!("^{}(/|$)", regex::escape(name)), &format!("{to}$1"))
                    }
                    (_, Some(regex)) => self.add_alias(&root, regex, &to),
                    _ => {}
                }
            }
        }
    }

    fn jest(&mut self, folder: &str, options: &Value) {
        // A config file's own folder is its root, wherever the script runs.
        let home = self
            .config
            .files
            .last()
            .map(|file| paths::folder(file))
            .filter(|home| paths::inside(folder, home).is_some());
        let root = match self.script.values(&["--rootDir"]).as_slice() {
            [] => Self::moved(home.unwrap_or(folder), &[strings(&options["rootDir"])]),
            flagged => Self::moved(folder, &[flagged.to_vec()]),
        };
        let absolute = regex::escape(&self.project.absolute(&root).to_string_lossy().replace('\\', "/"));
        let regexes = |patterns: &[&str]| -> Vec<_> {
            patterns.iter().filter_map(|it| Regex::new(&it.replace("<rootDir>", &absolute)).ok()).collect()
        };
        let test_match = [strings(&options["testMatch"]), self.script.values(&["--testMatch"])].concat();
        let test_regex = [strings(&options["testRegex"]), self.script.values(&["--testRegex"])].concat();
        let globs = test_match.iter().map(|glob| glob.replace("<rootDir>/", ""));
        let (negated, mut include): (Vec<_>, Vec<_>) = globs.partition(|glob| glob.starts_with('!'));
        let is_default = include.is_empty() && test_regex.is_empty();
        let has_own_preset = options["preset"].as_str().is_some_and(|preset| !preset.starts_with("ts-jest"));
        // Rust's expressions have no look-around.
        let is_unknown = is_unsure(&options["testMatch"])
            || is_unsure(&options["testRegex"])
            || regexes(&test_regex).len() < test_regex.len()
            || is_default && (is_open(options) || has_own_preset);
        if is_default || is_unknown {
            include.extend([format!("**/__tests__/**/*.{CODE}"), format!("**/{{*.,}}{{test,spec}}.{CODE}")]);
        }
        let negated: Vec<_> = negated.iter().map(|glob| glob.trim_start_matches('!')).collect();
        let roots: Vec<_> = exclusions(&options["roots"]).iter().map(|it| Self::moved(&root, &[vec![it]])).collect();
        self.config.matchers.push(Matcher {
            include_regexes: regexes(&test_regex),
            exclude_regexes: regexes(
                &[exclusions(&options["testPathIgnorePatterns"]), exclusions(&options["modulePathIgnorePatterns"])]
                    .concat(),
            ),
            roots,
            ..Matcher::new(&root, &include).excluding(&negated)
        });
        if is_unknown {
            self.add_any_test(&root);
        }
        self.add_setup_options(&root, options);

        for (find, targets) in options["moduleNameMapper"].as_object().into_iter().flatten() {
            for to in strings(targets) {
                // jest replaces the whole specifier, not the part that matched.
                self.add_alias(&root, &format!("^.*?(?:{find}).*$"), &to.replace("<rootDir>", "."));
            }
        }
        for searched in [strings(&options["modulePaths"]), strings(&options["moduleDirectories"])].concat() {
            if searched != "node_modules" {
                self.add_alias(&root, "^([^.].*)$", &format!("./{}/$1", searched.replace("<rootDir>", ".")));
            }
        }
    }

    fn add_alias(&mut self, folder: &str, find: &str, to: &str) {
        // In JavaScript `$1x` is the first group and then `x`.
        let replacement =
            (1..=9).fold(to.to_owned(), |text, group| text.replace(&format!("${group}"), &format!("${{{group}}}")));
        if let (Ok(find), false) = (Regex::new(find), to.contains(UNKNOWN)) {
            self.config.aliases.push(Alias { folder: folder.to_owned(), find, replacement });
        }
    }
}
