// The benchmark's clock. Both sides run it, so neither driver's own profiler is in the figures.

ulong nanoseconds(void) {
  ulong now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Keeps the card busy while the host queues the launches behind it.
kernel void hold(uint duration) {
  ulong start = nanoseconds();
  while (nanoseconds() - start < duration) {}
}

// log[0] counts the stamps, and log[1] to log[SLOTS] are a ring of the latest ones.
kernel void stamp(global ulong *log) {
  ulong count = log[0];
  log[1 + count % SLOTS] = nanoseconds();
  log[0] = count + 1;
}
