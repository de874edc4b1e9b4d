const users = new Map([[1, { name: "first customer" }]]);

export function getUser(id) {
  return users.get(id);
}
