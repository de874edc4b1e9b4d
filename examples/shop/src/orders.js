import { getUser } from "./users.js";

export function describeOrder({ user, total }) {
  return `${getUser(user).name} owes ${total}`;
}
