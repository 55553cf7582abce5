"""What the dialects that go through a JointCloud gateway have in common."""

NO_FILES_THROUGH_GATEWAY = "a gateway has no known calls for files; use dialect: native"
