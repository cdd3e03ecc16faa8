db:
  password: hunter2
