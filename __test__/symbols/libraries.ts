// A real library in each language, for the slow checks.
import { dirname, join } from 'node:path';

import {
  debianCorpus,
  filesOf,
  npmCorpus,
  pythonCorpus,
  rubyCorpus,
  typescriptCorpus,
} from '../../scripts/corpora.mjs';
import { cached, mustRun, root } from '../support';

/** The source of one of our own dependencies, which Cargo has already fetched. */
function crate(name: string, inner: string) {
  const { packages } = JSON.parse(
    mustRun(root, ['cargo', 'metadata', '--format-version=1', '--locked', '--filter-platform=host-tuple']),
  );
  return join(dirname(packages.find((it) => it.name === name).manifest_path), inner);
}

const javaUtil = () =>
  cached('corpus-java-util', (cwd) => {
    const jdk = debianCorpus('openjdk-17-source');
    const extract =
      "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); z.extractall('.', [n for n in z.namelist() if n.startswith('java.base/java/util/')])";
    mustRun(cwd, ['python3', '-c', extract, join(jdk, filesOf(jdk, /^src\.zip$/)[0])]);
  });

const library = (name: string, folder: () => string, pattern: RegExp) => ({
  name,
  open() {
    const cwd = folder();
    return { cwd, files: filesOf(cwd, pattern) };
  },
});

export const libraries = {
  TypeScript: library('rxjs, effect and zod', typescriptCorpus, /\.ts$/),
  Python: library('Django and sympy', pythonCorpus, /\.py$/),
  Ruby: library('Active Record and Active Support', rubyCorpus, /\.rb$/),
  Rust: library('regex-automata', () => crate('regex-automata', 'src'), /\.rs$/),
  Go: library('gin', () => debianCorpus('golang-github-gin-gonic-gin-dev'), /\.go$/),
  Java: library('java.util', javaUtil, /\.java$/),
  C: library('libgit2', () => crate('libgit2-sys', 'libgit2/src/libgit2'), /\.[ch]$/),
  'C++': library(
    'GoogleTest',
    () => join(debianCorpus('googletest'), 'usr/src/googletest/googletest'),
    /^gtest[a-z-]*\.(cc|h)$/,
  ),
  'C#': library(
    'React Native for Windows',
    () => npmCorpus('csharp', 'ReactWindows', 'react-native-windows@0.57.2'),
    /\.cs$/,
  ),
  PHP: library('Twig', () => debianCorpus('php-twig'), /\.php$/),
};
