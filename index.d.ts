// Generated from the tool definitions in src/ by `npm run generate`. Do not edit.

/** The second argument of every call. It is the host's alone: never fill it from a model's words. */
export interface CallOptions {
  /** The workspace. By default the current folder. */
  cwd?: string;
  /** The whole environment of the programs that the call starts. By default `process.env`. */
  env?: Record<string, string | undefined>;
  /** Stops the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Hears how far long work has come, at most 20 times a second. */
  onProgress?: (progress: Progress) => void;
}

/** What a call resolves with when it could not do its work. */
export interface Failure {
  success: false;
  /** Names the thing, the cause and the next step. */
  error: string;
  code: ErrorCode;
}

/** Aborts every call under way, and resolves when their child processes are gone. Later calls work as before. */
export declare function close(): Promise<void>;

/** The second argument of `checkpoint`. */
export type CheckpointOptions = CallOptions & CheckpointSettings;

/** What `checkpoint` resolves with. */
export type CheckpointResult<Output = CheckpointOutput> =
  (Output & { success: true; code?: undefined; error?: undefined }) | (Failure & CheckpointFailure);

/** Snapshots of the working tree that leave git's branch, index and history alone. Call save with a label such as "pre-refactor" before a risky change or one to several files. diff shows what changed since a checkpoint. restore puts the files back and removes those made since, all of them or only `paths`; use it when redoing is faster than repairing, and read its warnings. To undo a restore, restore the undoLabel that it returns. list shows the labels and delete drops one. Ignored files, commits and databases are not rolled back. */
export declare function checkpoint(
  args: CheckpointArgs & { action: 'save' },
  options?: CheckpointOptions,
): Promise<CheckpointResult<CheckpointSaved>>;
/** Snapshots of the working tree that leave git's branch, index and history alone. Call save with a label such as "pre-refactor" before a risky change or one to several files. diff shows what changed since a checkpoint. restore puts the files back and removes those made since, all of them or only `paths`; use it when redoing is faster than repairing, and read its warnings. To undo a restore, restore the undoLabel that it returns. list shows the labels and delete drops one. Ignored files, commits and databases are not rolled back. */
export declare function checkpoint(
  args: CheckpointArgs & { action: 'restore' },
  options?: CheckpointOptions,
): Promise<CheckpointResult<CheckpointRestored>>;
/** Snapshots of the working tree that leave git's branch, index and history alone. Call save with a label such as "pre-refactor" before a risky change or one to several files. diff shows what changed since a checkpoint. restore puts the files back and removes those made since, all of them or only `paths`; use it when redoing is faster than repairing, and read its warnings. To undo a restore, restore the undoLabel that it returns. list shows the labels and delete drops one. Ignored files, commits and databases are not rolled back. */
export declare function checkpoint(
  args: CheckpointArgs & { action: 'list' },
  options?: CheckpointOptions,
): Promise<CheckpointResult<CheckpointList>>;
/** Snapshots of the working tree that leave git's branch, index and history alone. Call save with a label such as "pre-refactor" before a risky change or one to several files. diff shows what changed since a checkpoint. restore puts the files back and removes those made since, all of them or only `paths`; use it when redoing is faster than repairing, and read its warnings. To undo a restore, restore the undoLabel that it returns. list shows the labels and delete drops one. Ignored files, commits and databases are not rolled back. */
export declare function checkpoint(
  args: CheckpointArgs & { action: 'delete' },
  options?: CheckpointOptions,
): Promise<CheckpointResult<CheckpointDeleted>>;
/** Snapshots of the working tree that leave git's branch, index and history alone. Call save with a label such as "pre-refactor" before a risky change or one to several files. diff shows what changed since a checkpoint. restore puts the files back and removes those made since, all of them or only `paths`; use it when redoing is faster than repairing, and read its warnings. To undo a restore, restore the undoLabel that it returns. list shows the labels and delete drops one. Ignored files, commits and databases are not rolled back. */
export declare function checkpoint(
  args: CheckpointArgs & { action: 'diff' },
  options?: CheckpointOptions,
): Promise<CheckpointResult<CheckpointDiff>>;
/** Snapshots of the working tree that leave git's branch, index and history alone. Call save with a label such as "pre-refactor" before a risky change or one to several files. diff shows what changed since a checkpoint. restore puts the files back and removes those made since, all of them or only `paths`; use it when redoing is faster than repairing, and read its warnings. To undo a restore, restore the undoLabel that it returns. list shows the labels and delete drops one. Ignored files, commits and databases are not rolled back. */
export declare function checkpoint(args: CheckpointArgs, options?: CheckpointOptions): Promise<CheckpointResult>;

/**
 * Why a call failed.
 */
export type ErrorCode =
  | 'invalid-argument'
  | 'not-supported'
  | 'timeout'
  | 'aborted'
  | 'io'
  | 'internal'
  | 'file-not-found'
  | 'invalid-path'
  | 'path-traversal'
  | 'path-outside-workspace'
  | 'too-large'
  | 'parse-error'
  | 'unsupported-language'
  | 'program-not-found'
  | 'not-a-repository'
  | 'git-failed'
  | 'host-function-failed'
  | 'checkpoint-not-found'
  | 'duplicate-label'
  | 'store-damaged';

/**
 * How far a long call has come.
 */
export interface Progress {
  /**
   * The step under way, such as `parsing`.
   */
  phase: string;
  /**
   * Items finished in this step.
   */
  done: number;
  /**
   * Items in this step, when known.
   */
  total?: number;
  /**
   * The latest item, such as the name of a test.
   */
  message?: string;
}

export type CheckpointOutput =
  CheckpointSaved | CheckpointRestored | CheckpointList | CheckpointDeleted | CheckpointDiff;

/**
 * The result of `save`.
 */
export interface CheckpointSaved {
  action: 'save';
  label: string;
  /**
   * The checkpoint's commit, in the store.
   */
  sha: string;
  /**
   * Files that differ from the previous checkpoint or, for the first, from HEAD.
   */
  filesChanged: number;
  /**
   * The path of the bare repository that holds the checkpoints.
   */
  store: string;
  message: string;
  /**
   * Files that were left out: too large, unreadable, or a FIFO, socket or device.
   */
  skipped: string[];
  /**
   * Labels that retention dropped to make room.
   */
  evicted: string[];
  warnings: string[];
}

/**
 * The result of `restore`.
 */
export interface CheckpointRestored {
  action: 'restore';
  label: string;
  sha: string;
  /**
   * Restore this label to undo the restore.
   */
  undoLabel: string;
  message: string;
  /**
   * What the restore did not put back, such as a HEAD that has moved.
   */
  warnings: string[];
  /**
   * Files and links that were put back.
   */
  restored: string[];
  /**
   * Files and links that were made since the checkpoint, and are now gone.
   */
  removed: string[];
  /**
   * Paths that could not safely be put back. `warnings` says why.
   */
  skipped: string[];
  /**
   * Earlier undo points that retention dropped.
   */
  evicted: string[];
}

/**
 * The result of `list`.
 */
export interface CheckpointList {
  action: 'list';
  count: number;
  /**
   * Newest first.
   */
  checkpoints: CheckpointEntry[];
  warnings?: string[];
}

/**
 * A saved state of the files.
 */
export interface CheckpointEntry {
  label: string;
  /**
   * Its commit. An entry that another program recorded may have none.
   */
  sha: string;
  /**
   * When it was saved, in ISO 8601.
   */
  timestamp: string;
  filesChanged: number;
  /**
   * Set on undo points and other saves that nobody asked for by name.
   */
  automatic?: boolean;
  /**
   * Set if retention never evicts it.
   */
  pinned?: boolean;
  /**
   * The paths that it covers, from the root of the work tree, unless it covers all.
   */
  scope?: string[];
}

/**
 * The result of `delete`.
 */
export interface CheckpointDeleted {
  action: 'delete';
  label: string;
  message: string;
  warnings?: string[];
}

/**
 * The result of `diff`: what changed since the checkpoint, which is what a restore would undo.
 */
export interface CheckpointDiff {
  action: 'diff';
  label: string;
  sha: string;
  message: string;
  /**
   * What a restore would not put back.
   */
  warnings: string[];
  files: CheckpointChange[];
  /**
   * A unified diff from the checkpoint to the files as they are now.
   */
  patch: string;
  /**
   * Set if `patch` was cut short. Pass `paths` to see the rest.
   */
  truncated: boolean;
}

export interface CheckpointChange {
  path: string;
  /**
   * What happened to a file since the checkpoint.
   */
  status: 'added' | 'modified' | 'deleted';
}

/**
 * What a failure carries.
 */
export interface CheckpointFailure {
  /**
   * The action that was asked for, or `unknown`.
   */
  action: string;
  /**
   * The labels that exist, when the one asked for does not.
   */
  available?: string[];
  /**
   * Set when a restore failed after it had begun: restore this label to undo that part.
   */
  undoLabel?: string;
}

export interface CheckpointArgs {
  /**
   * What to do.
   */
  action: 'save' | 'restore' | 'list' | 'delete' | 'diff';
  /**
   * The checkpoint's name, for every action but `list`: 1 to 100 ASCII letters, digits, spaces, `_`, `-` or single dots.
   */
  label?: string;
  /**
   * For `restore` and `diff`: only these files and folders. They are paths, not patterns. Leave it out for all.
   */
  paths?: string[];
}

export interface CheckpointSettings {
  /**
   * A larger file is not saved, and a restore never overwrites or removes it. 100 MiB by default, 1 GiB at most.
   */
  maxFileBytes?: number;
  /**
   * How many checkpoints to keep, 20 by default. Automatic saves and undo points each have as many again.
   */
  retention?: number;
  /**
   * Marks a save that the host made by itself, which never evicts one that was asked for.
   */
  automatic?: boolean;
  /**
   * Makes a save that retention never evicts.
   */
  pinned?: boolean;
}
