/** The name of the one user and group, as `os.userInfo` gives it. */
export const USER = "sandbox";
