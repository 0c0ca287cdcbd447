-- A made-up office. Times are local, written 2030-01-31T15:00. A period holds its start and not its end.
CREATE TABLE rooms (room TEXT PRIMARY KEY COLLATE NOCASE, floor INTEGER NOT NULL, seats INTEGER NOT NULL, equipment TEXT NOT NULL);
CREATE TABLE people (user TEXT PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, floor INTEGER NOT NULL);
CREATE TABLE daily_holds (room TEXT COLLATE NOCASE REFERENCES rooms, start TEXT NOT NULL, end TEXT NOT NULL);
CREATE TABLE bookings (
    booking INTEGER PRIMARY KEY AUTOINCREMENT, room TEXT NOT NULL COLLATE NOCASE REFERENCES rooms,
    start TEXT NOT NULL, end TEXT NOT NULL, user TEXT NOT NULL, title TEXT NOT NULL, CHECK (start < end)
);
CREATE INDEX by_room ON bookings (room, end);
CREATE INDEX by_user ON bookings (user, end);
CREATE TABLE invitations (
    booking INTEGER REFERENCES bookings ON DELETE CASCADE, user TEXT REFERENCES people, PRIMARY KEY (booking, user)
);

INSERT INTO rooms VALUES
    ('Alder', 9, 4, 'whiteboard'),
    ('Birch', 10, 8, 'screen, whiteboard'),
    ('Cedar', 11, 6, 'screen, video'),
    ('Elm', 12, 4, 'screen'),
    ('Fir', 12, 10, 'screen, video, whiteboard'),
    ('Hazel', 13, 6, 'whiteboard'),
    ('Larch', 15, 12, 'screen, video'),
    ('Oak', 16, 30, 'screen, video, whiteboard');

INSERT INTO daily_holds VALUES ('Oak', '09:00', '11:00'), ('Fir', '09:00', '09:30'), ('Larch', '13:00', '14:00');

INSERT INTO people VALUES
    ('mei', 'Mei Lin', 'mei.lin@example.com', 12),
    ('omar', 'Omar Haddad', 'omar.haddad@example.com', 12),
    ('priya', 'Priya Nair', 'priya.nair@example.com', 9),
    ('jonas', 'Jonas Berg', 'jonas.berg@example.com', 15),
    ('sam.r', 'Sam Rivera', 'sam.rivera@example.com', 10),
    ('sam.o', 'Sam Okafor', 'sam.okafor@example.com', 13);
