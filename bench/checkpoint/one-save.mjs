// One save in a process of its own. Prints its time, how far it raised the peak of memory, and what it read from the disk.
import { readFileSync } from 'node:fs';
import { checkpoint } from '../../js/index.mjs';
import { time } from '../measure.mjs';

// `resourceUsage` would count the memory of the parent that forked this process.
const peakMegabytes = () => Number(readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\s*(\d+)/)?.[1]) / 1024;

const bytesFromDisk = () => Number(readFileSync('/proc/self/io', 'utf8').match(/read_bytes: (\d+)/)?.[1]);

const [peak, read] = [peakMegabytes(), bytesFromDisk()];
const ms = await time(async () => {
  const result = await checkpoint({ action: 'save', label: process.argv[2] });
  if (!result.success) throw new Error(result.error);
});
console.log(JSON.stringify({ ms, megabytes: peakMegabytes() - peak, bytesFromDisk: bytesFromDisk() - read }));
