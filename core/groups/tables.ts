export const GROUP_TABLES = `
  CREATE TABLE memberships (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    chat INTEGER NOT NULL REFERENCES chats,
    log INTEGER NOT NULL,
    logKey BLOB NOT NULL,
    key BLOB NOT NULL,
    creator TEXT NOT NULL,
    base INTEGER NOT NULL,
    continues BLOB,
    epoch INTEGER NOT NULL DEFAULT 0,
    lastJoin INTEGER NOT NULL DEFAULT 0,
    startedAt INTEGER NOT NULL,
    successor TEXT,
    renewedAt INTEGER,
    renewalAsked INTEGER NOT NULL DEFAULT 0,
    mailSeed BLOB,
    mailKey BLOB,
    stays INTEGER NOT NULL DEFAULT 0,
    moved INTEGER NOT NULL DEFAULT 0,
    endedAt INTEGER
  ) STRICT;
  CREATE INDEX memberships_by_chat ON memberships (chat);

  CREATE TABLE newest_epochs (
    conversation INTEGER PRIMARY KEY REFERENCES memberships ON DELETE CASCADE,
    closingKey BLOB,
    opening BLOB NOT NULL
  ) STRICT;

  CREATE TABLE seat_holders (
    conversation INTEGER NOT NULL REFERENCES memberships ON DELETE CASCADE,
    key BLOB NOT NULL,
    person TEXT NOT NULL,
    announced BLOB,
    announcedIn INTEGER,
    staleBefore INTEGER,
    moved INTEGER NOT NULL DEFAULT 0,
    absent TEXT,
    removed INTEGER NOT NULL DEFAULT 0,
    replacedAt INTEGER,
    leftIn INTEGER,
    leave BLOB,
    PRIMARY KEY (conversation, key)
  ) STRICT;

  CREATE TABLE sealing_seeds (
    conversation INTEGER NOT NULL REFERENCES memberships ON DELETE CASCADE,
    number INTEGER NOT NULL,
    seed BLOB NOT NULL,
    PRIMARY KEY (conversation, number)
  ) STRICT;

  CREATE TABLE sent_invitations (
    id BLOB PRIMARY KEY,
    chat INTEGER NOT NULL REFERENCES chats,
    person TEXT NOT NULL,
    readmits INTEGER NOT NULL,
    absent INTEGER NOT NULL,
    usedBy BLOB,
    UNIQUE (chat, person)
  ) STRICT;

  CREATE TABLE received_invitations (
    row INTEGER PRIMARY KEY,
    chat INTEGER NOT NULL REFERENCES chats,
    id BLOB NOT NULL,
    creator TEXT NOT NULL,
    name TEXT NOT NULL,
    logKey BLOB NOT NULL,
    groupId TEXT NOT NULL,
    origin BLOB NOT NULL,
    formerState TEXT,
    seed BLOB,
    sealingSeed BLOB,
    mailSeed BLOB,
    UNIQUE (chat, creator)
  ) STRICT;

  CREATE TABLE welcome_headers (
    invitation INTEGER NOT NULL REFERENCES received_invitations ON DELETE CASCADE,
    headers BLOB NOT NULL
  ) STRICT;

  CREATE TABLE standings (
    chat INTEGER PRIMARY KEY REFERENCES chats,
    origin BLOB NOT NULL,
    creator TEXT NOT NULL,
    logKey BLOB NOT NULL,
    number INTEGER NOT NULL,
    note BLOB NOT NULL,
    opening BLOB,
    reportsTo TEXT
  ) STRICT;

  CREATE TABLE known_members (
    chat INTEGER NOT NULL REFERENCES chats,
    person TEXT NOT NULL,
    removed INTEGER NOT NULL,
    PRIMARY KEY (chat, person)
  ) STRICT;

  CREATE TABLE reports (
    chat INTEGER PRIMARY KEY REFERENCES chats,
    report BLOB NOT NULL,
    fromMember INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE reporters (
    chat INTEGER NOT NULL REFERENCES chats,
    person TEXT NOT NULL,
    report BLOB NOT NULL,
    PRIMARY KEY (chat, person)
  ) STRICT;

  CREATE TABLE referrals (
    chat INTEGER NOT NULL REFERENCES chats,
    member TEXT NOT NULL,
    creator TEXT NOT NULL,
    PRIMARY KEY (chat, member, creator)
  ) STRICT;

  CREATE TABLE proposals (
    chat INTEGER NOT NULL REFERENCES chats,
    proposer TEXT NOT NULL,
    proposal BLOB NOT NULL,
    opened BLOB,
    asks INTEGER NOT NULL DEFAULT 0,
    overtaken INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (chat, proposer)
  ) STRICT;
`
