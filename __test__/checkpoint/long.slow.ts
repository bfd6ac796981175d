// The kills and the random trees at full length: 100 kills each of save and restore, and 150 seeds.
process.env.KILLS ??= '100';
process.env.SEEDS ??= '150';
await import('./kills.test.ts');
await import('./property.test.ts');
