import { config } from 'zod';

// Zod would compile each object schema at its first use, and most are used once. `parseWarming` compiles the rest.
config({ jitless: true });
