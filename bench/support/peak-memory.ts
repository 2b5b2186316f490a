// Loaded with --import before the built binary, to note the most memory that it ever had resident.
import { writeFileSync } from 'node:fs';

process.on('exit', () => {
  const megabytes = (process.resourceUsage().maxRSS * 1024) / 1e6;
  writeFileSync(String(process.env.PEAK_MEMORY_FILE), `${megabytes}`);
});
