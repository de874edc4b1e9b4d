import readline from "node:readline";

export default readline.promises;
