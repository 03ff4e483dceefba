// For the status page's scripts. `./dev lint` installs the two modules in build/eslint.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  {
    files: ["server/monitoring/status/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: js.configs.recommended.rules,
  },
];
