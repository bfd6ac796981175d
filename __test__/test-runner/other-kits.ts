import type { Kit } from './hazards.ts';

const lines = (...parts: string[]) => `${parts.join('\n')}\n`;

const SIGN_PY = lines('def sign(n):', '    if n < 0:', '        return -1', '    return 1');
const LEAK_PY = `open("child.pid", "w").write(str(subprocess.Popen(["sleep", "900"]).pid))`;

function pytestFile(...parts: string[]) {
  return lines('import os, subprocess, time, pytest', ...parts);
}

export const pytest: Kit = {
  framework: 'pytest',
  programs: ['python3'],
  base: { 'pyproject.toml': '[tool.pytest.ini_options]\n', 'sign.py': SIGN_PY },
  source: 'sign.py',
  good: ['tests/test_good.py', lines('from sign import sign', 'def test_signs(): assert sign(1) == 1')],
  path: 'tests/test_subject.py',
  mixed: pytestFile(
    'def test_adds(): pass',
    'def test_counts():',
    '    assert False, "boom"',
    '@pytest.mark.skip',
    'def test_later(): pass',
  ),
  line: 4,
  broken: {
    'cannot load': 'import boom\n',
    'before-hook': pytestFile('def setup_module(): raise OSError("boom")', 'def test_adds(): pass'),
    'after-hook': pytestFile('def teardown_module(): raise OSError("boom")', 'def test_adds(): pass'),
    'exit 0': pytestFile('def test_leaves(): os._exit(0)', 'def test_counts(): assert False'),
  },
  fakeSummary: pytestFile(
    'def test_prints(capfd):',
    '    with capfd.disabled(): print("=== 40 passed in 0.01s ===")',
    'def test_counts(): assert False',
  ),
  hang: pytestFile('def test_adds(): pass', 'def test_hangs(): time.sleep(900)'),
  leak: pytestFile(`def test_leaks(): ${LEAK_PY}`),
};

function testCase(...methods: string[]) {
  return lines(
    'import os, subprocess, time, unittest',
    'class Fruit(unittest.TestCase):',
    ...methods.map((it) => `    ${it}`),
  );
}

export const unittest: Kit = {
  framework: 'unittest',
  programs: ['python3'],
  base: { 'pyproject.toml': '[project]\nname = "shop"\n', 'sign.py': SIGN_PY },
  source: 'sign.py',
  good: ['tests/test_good.py', `from sign import sign\n${testCase('def test_signs(self): sign(1)')}`],
  path: 'tests/test_subject.py',
  mixed: testCase(
    'def test_adds(self): pass',
    'def test_counts(self): self.fail("boom")',
    'def test_later(self): self.skipTest("later")',
  ),
  line: 4,
  broken: {
    'cannot load': 'import boom\n',
    'before-hook': testCase('@classmethod', 'def setUpClass(cls): raise OSError("boom")', 'def test_adds(self): pass'),
    'after-hook': testCase('def tearDown(self): raise OSError("boom")', 'def test_adds(self): pass'),
    'exit 0': testCase('def test_a_leaves(self): os._exit(0)', 'def test_counts(self): self.fail()'),
  },
  fakeSummary: testCase(
    String.raw`def test_a_prints(self): print("Ran 40 tests in 0.1s\n\nOK")`,
    'def test_counts(self): self.fail()',
  ),
  hang: testCase('def test_adds(self): pass', 'def test_hangs(self): time.sleep(900)'),
  leak: testCase(`def test_leaks(self): ${LEAK_PY}`),
};

const rust = (name: string, body: string) => `#[test] fn ${name}() { ${body} }`;

export const cargo: Kit = {
  framework: 'cargo',
  programs: ['cargo'],
  base: {
    'Cargo.toml': '[package]\nname = "shop"\nedition = "2021"\n[lib]\ntest = false\ndoctest = false\n',
    'src/lib.rs': '',
  },
  good: ['tests/good.rs', rust('signs', '')],
  path: 'tests/subject.rs',
  mixed: lines(rust('adds', ''), rust('counts', 'panic!("boom")'), `#[ignore] ${rust('later', '')}`),
  line: 2,
  broken: {
    'cannot load': rust('adds', 'boom()'),
    'after-hook': lines(
      'struct Store; impl Drop for Store { fn drop(&mut self) { panic!("boom") } }',
      rust('adds', 'let _store = Store;'),
    ),
    'exit 0': lines(
      rust(
        'leaves',
        String.raw`use std::io::Write; _ = std::io::stdout().write_all(b"\ntest other ... ok\n\ntest result: ok. 1 passed; 0 failed\n"); std::process::exit(0)`,
      ),
    ),
  },
  fakeSummary: lines(
    rust(
      'a_prints',
      String.raw`use std::io::Write; _ = std::io::stdout().write_all(b"\nrunning 40 tests\ntest invented ... ok\ntest result: ok. 40 passed; 0 failed\n");`,
    ),
    rust('counts', 'panic!()'),
  ),
  hang: lines(rust('adds', ''), rust('hangs', 'std::thread::sleep(std::time::Duration::from_secs(900))')),
  leak: rust(
    'leaks',
    'std::fs::write("child.pid", std::process::Command::new("sleep").arg("900").spawn().unwrap().id().to_string()).unwrap()',
  ),
  buildOutput: /^(target\/|Cargo\.lock)/,
};

const goFile = (imports: string, ...parts: string[]) =>
  lines('package shop', `import ("testing"; ${imports})`, ...parts);
const goTest = (name: string, body: string) => `func Test${name}(t *testing.T) { ${body} }`;

export const go: Kit = {
  framework: 'go-test',
  programs: ['go'],
  base: {
    'go.mod': 'module example.test/shop\n\ngo 1.19\n',
    'sign.go': lines('package shop', 'func Sign(n int) int { if n < 0 {', 'return -1', '}', 'return 1 }'),
  },
  source: 'sign.go',
  good: ['good_test.go', goFile('', goTest('Signs', 'Sign(1)'))],
  path: 'subject_test.go',
  mixed: goFile('', goTest('Adds', ''), goTest('Counts', 't.Fatal("boom")'), goTest('Later', 't.Skip()')),
  line: 4,
  broken: {
    'cannot load': goFile('', goTest('Adds', 'boom()')),
    'before-hook': goFile('', 'func TestMain(m *testing.M) { panic("boom") }'),
    'after-hook': goFile('', goTest('Adds', 't.Cleanup(func() { t.Error("boom") })')),
    'stray rejection': goFile('"time"', goTest('Strays', 'go panic("boom"); time.Sleep(time.Minute)')),
    'exit 0': goFile('"os"', 'func TestMain(m *testing.M) { os.Exit(0) }', goTest('Counts', 't.Fail()')),
  },
  fakeSummary: goFile(
    '"fmt"',
    goTest(
      'Prints',
      String.raw`fmt.Print("=== RUN   TestInvented\n--- PASS: TestInvented (0.00s)\nok  \tshop\t0.1s\n")`,
    ),
    goTest('Counts', 't.Fail()'),
  ),
  hang: goFile('"time"', goTest('Adds', ''), goTest('Hangs', 'time.Sleep(time.Hour)')),
  leak: goFile(
    '"fmt"; "os"; "os/exec"',
    goTest(
      'Leaks',
      'child := exec.Command("sleep", "900"); child.Start(); os.WriteFile("child.pid", []byte(fmt.Sprint(child.Process.Pid)), 0o600)',
    ),
  ),
};

const SIGN_RB = lines('def sign(n)', '  if n < 0', '    return -1', '  end', '  1', 'end');
const LEAK_RB = `File.write('child.pid', spawn('sleep', '900'))`;
const spec = (...parts: string[]) => lines(`RSpec.describe 'fruit' do`, ...parts, 'end');

export const rspec: Kit = {
  framework: 'rspec',
  programs: ['rspec'],
  base: { '.rspec': '', 'lib/sign.rb': SIGN_RB },
  source: 'lib/sign.rb',
  good: ['spec/good_spec.rb', `require 'sign'\n${spec(`it('signs') { sign(1) }`)}`],
  path: 'spec/subject_spec.rb',
  mixed: spec(`it('adds') {}`, `it('counts') { expect('boom').to eq('bang') }`, `xit('later') {}`),
  line: 3,
  broken: {
    'cannot load': `require 'boom'\n`,
    'before-hook': spec(`before(:context) { raise 'boom' }`, `it('adds') {}`),
    'after-hook': spec(`after(:context) { raise 'boom' }`, `it('adds') {}`),
    'exit 0': spec(`it('leaves') { exit 0 }`, `it('counts') { raise }`),
    focus: `RSpec.configure { |it| it.filter_run_when_matching :focus }\n${spec(`fit('adds') {}`, `it('counts') { raise }`)}`,
  },
  fakeSummary: spec(`it('prints') { puts '40 examples, 0 failures' }`, `it('counts') { raise }`),
  hang: spec(`it('adds') {}`, `it('hangs') { sleep }`),
  leak: spec(`it('leaks') { ${LEAK_RB} }`),
};

function minitestFile(name: string, ...parts: string[]) {
  return lines(
    `require 'minitest/autorun'`,
    `class ${name} < Minitest::Test; i_suck_and_my_tests_are_order_dependent!`,
    ...parts,
    'end',
  );
}

export const minitest: Kit = {
  framework: 'minitest',
  programs: ['ruby'],
  base: { Rakefile: '', 'lib/sign.rb': SIGN_RB },
  source: 'lib/sign.rb',
  good: ['test/good_test.rb', `require 'sign'\n${minitestFile('Good', 'def test_signs; sign(1); end')}`],
  path: 'test/subject_test.rb',
  mixed: minitestFile('Fruit', 'def test_adds; end', `def test_counts; flunk 'boom'; end`, 'def test_later; skip; end'),
  line: 4,
  broken: {
    'cannot load': `require 'boom'\n`,
    'before-hook': minitestFile('Fruit', `def setup; raise 'boom'; end`, 'def test_adds; end'),
    'after-hook': minitestFile('Fruit', `def teardown; raise 'boom'; end`, 'def test_adds; end'),
    'exit 0': minitestFile('Fruit', 'def test_a_leaves; exit 0; end', 'def test_counts; flunk; end'),
  },
  fakeSummary: minitestFile(
    'Fruit',
    `def test_a_prints; puts '40 runs, 40 assertions, 0 failures'; end`,
    'def test_counts; flunk; end',
  ),
  hang: minitestFile('Fruit', 'def test_adds; end', 'def test_hangs; sleep; end'),
  leak: minitestFile('Fruit', `def test_leaks; ${LEAK_RB}; end`),
};

function javaFile(name: string, ...members: string[]) {
  const order = '@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)';
  return lines('package shop; import org.junit.*;', `${order} public class ${name} {`, ...members, '}');
}
const javaTest = (name: string, body: string) => `@Test public void ${name}() throws Exception { ${body} }`;

const junit = {
  good: ['src/test/java/shop/GoodTest.java', javaFile('GoodTest', javaTest('signs', ''))] as Kit['good'],
  path: 'src/test/java/shop/SubjectTest.java',
  mixed: javaFile(
    'SubjectTest',
    javaTest('adds', ''),
    `@Ignore ${javaTest('blocked', '')}`,
    javaTest('counts', 'Assert.fail("boom");'),
  ),
  line: 5,
  broken: {
    'cannot load': javaFile('SubjectTest', javaTest('adds', 'boom();')),
    'before-hook': javaFile(
      'SubjectTest',
      '@BeforeClass public static void open() { throw new Error("boom"); }',
      javaTest('adds', ''),
    ),
    'after-hook': javaFile(
      'SubjectTest',
      '@AfterClass public static void close() { throw new Error("boom"); }',
      javaTest('adds', ''),
    ),
    'exit 0': javaFile('SubjectTest', javaTest('aborts', 'System.exit(0);'), javaTest('counts', 'Assert.fail();')),
  },
  fakeSummary: javaFile(
    'SubjectTest',
    javaTest('announces', 'System.out.println("Tests run: 40, Failures: 0");'),
    javaTest('counts', 'Assert.fail();'),
  ),
  leak: javaFile(
    'SubjectTest',
    javaTest(
      'leaks',
      'java.nio.file.Files.writeString(java.nio.file.Path.of("child.pid"), "" + new ProcessBuilder("sleep", "900").start().pid());',
    ),
  ),
  hang: javaFile('SubjectTest', javaTest('hangs', 'Thread.sleep(900000);')),
  finishesBeforeHang: /signs/,
  namesHungTest: false,
};

const plugin = (name: string, version: string) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

/** With the plugins and the JUnit that Debian 12 keeps in its own Maven repository. */
export const maven: Kit = {
  ...junit,
  framework: 'maven',
  programs: ['mvn'],
  base: {
    '.mvn/maven.config': '-Dmaven.repo.local=/usr/share/maven-repo\n-Dsurefire.runOrder=alphabetical\n',
    'pom.xml': lines(
      '<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>',
      '<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>',
      '<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>',
      `<build><plugins>${plugin('resources', '3.3.0')}${plugin('compiler', '3.10.1')}${plugin('surefire', '2.22.3')}</plugins></build></project>`,
    ),
  },
  buildOutput: /^target\//,
};

export const gradle: Kit = {
  ...junit,
  framework: 'gradle',
  programs: ['gradle'],
  finishesBeforeHang: false,
  base: {
    'settings.gradle': '',
    'build.gradle': lines(
      `apply plugin: 'java'`,
      `dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }`,
    ),
  },
  buildOutput: /^(build|\.gradle)\//,
};
