"""JavaScript and TypeScript tests, for Jest, Vitest, node:test and Mocha."""
