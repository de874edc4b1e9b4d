/** A runtime's options for these host functions, with a policy that allows their actions and `otherActions`. */
export function offering(functions, ...otherActions) {
  const own = [...new Set(Object.values(functions).map(({ action }) => action))];
  const actions = Object.fromEntries(own.map((action) => [action, { risk: 1 }]));
  const rules = [...own, ...otherActions].map((action) => ({ action, verdict: "allow" }));
  return { functions, policy: { actions, rules } };
}
