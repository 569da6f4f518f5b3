import FoundationEssentials
import HubCore
import HubTesting
import Testing

/// The house starts on Monday, 2 March 2026, at 16:00 UTC. Berlin's clocks go forward on the 29th.
@Suite("Calendars") struct CalendarTests {
    private let file = FileManager.default.temporaryDirectory.appending(path: "hubd-\(UUID()).ics")

    private func write(_ events: [String], head: [String] = []) throws {
        let lines =
            head
            + events.map {
                "BEGIN:VEVENT \($0) END:VEVENT".replacing(" ", with: "\r\n").replacing("_", with: " ")
            }
        try (["BEGIN:VCALENDAR", "VERSION:2.0"] + lines + ["END:VCALENDAR"]).joined(separator: "\r\n").write(
            to: file, atomically: true, encoding: .utf8)
    }

    private func inHouse(_ events: [String], more: String = "", _ story: (House) throws -> Void) throws {
        try write(events)
        defer { try? FileManager.default.removeItem(at: file) }
        try story(House(with: "calendar: {plan: {file: \(file.path)}}\n\(more)"))
    }

    private func list(_ house: House) throws -> [String] {
        let reply = try house.hubd("call", "calendar.get_events", "entity_id=calendar.plan", "duration=840:00:00")
        return reply["calendar.plan"]["events"].array?.map {
            String(($0["start"].string ?? "").dropFirst(5).prefix(11))
        } ?? ["\(reply)"]
    }

    private static let weekly = "UID:a DTSTART;TZID=Europe/Berlin:20260317T090000 DURATION:PT1H RRULE:FREQ=WEEKLY"

    private static let moved = "UID:a RECURRENCE-ID:20260324T080000Z DTSTART:20260325T100000Z"

    @Test(arguments: [
        ([weekly + " STATUS:CANCELLED", moved], []), ([weekly + ";COUNT=1 SEQUENCE:1", moved], ["03-17T08:00"]),
        ([weekly, "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20260324T080000Z STATUS:CANCELLED"], ["03-17T08:00"]),
        ([weekly, "UID:a RECURRENCE-ID;TZID=Mars/Olympus:20260324T090000 STATUS:CANCELLED"], []),
        (["DTSTART:20200101T000000Z RRULE:FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=30", weekly + ";COUNT=1"], ["03-17T08:00"]),
        (["DTSTART;TZID=/mozilla.org/1/Europe/Berlin:20260304T100000"], ["03-04T09:00"]),
        ([weekly], ["03-17T08:00", "03-24T08:00", "03-31T07:00"]),
        ([weekly + ";UNTIL=20260324T080000Z"], ["03-17T08:00", "03-24T08:00"]),
        ([weekly + ";UNTIL=20260324"], ["03-17T08:00", "03-24T08:00"]),
        ([weekly + " EXDATE:20260317T080000Z,20260331T070000Z"], ["03-24T08:00"]),
        ([weekly + ";COUNT=1 RDATE;TZID=Europe/Berlin:20260330T090000"], ["03-17T08:00", "03-30T07:00"]),
        (
            ["UID:a RECURRENCE-ID:20260324T080000Z DTSTART:20260325T100000Z", weekly],
            ["03-17T08:00", "03-25T10:00", "03-31T07:00"]
        ),
        (
            [
                weekly,
                "UID:a RECURRENCE-ID;TZID=Europe/Berlin:20260324T090000 DTSTART:20260324T080000Z STATUS:CANCELLED",
            ], ["03-17T08:00", "03-31T07:00"]
        ),
        (
            [
                "UID:a DTSTART;VALUE=DATE:19800304 RRULE:FREQ=YEARLY",
                "UID:a DTSTART;VALUE=DATE:20260305 DTEND;VALUE=DATE:20260305",
            ], ["03-04", "03-05"]
        ),
        (["UID:a DTSTART:20260304T100000Z SEQUENCE:1", "UID:a DTSTART:20260305T100000Z SEQUENCE:2"], ["03-05T10:00"]),
        (
            [
                "DTSTART:20260304T100000Z RRULE:FREQ=SECONDLY", "DTSTART;TZID=Mars/Olympus:20260304T100000",
                "DTSTART:20260306T100000",
            ], ["03-06T10:00"]
        ),
    ])
    func eventsAreWorkedOut(events: [String], starts: [String]) throws {
        try inHouse(events) { house in
            let found = try list(house)
            #expect(found == starts)
        }
    }

    @Test func aTriggerFiresAtItsOffsetForEachEventAndFollowsAChange() throws {
        let more = """
            automations:
              - triggers: [{trigger: calendar, entity_id: calendar.plan, offset: "-06:00:00"}]
                actions: [{action: mqtt.publish, data: {topic: out, payload: "{{ trigger.calendar_event.summary }}"}}]
                mode: queued
            """
        let bins = ["DTSTART;VALUE=DATE:20260303 SUMMARY:Paper", "DTSTART;VALUE=DATE:20260303 SUMMARY:Glass"]
        try inHouse(bins + ["DTSTART;VALUE=DATE:20260304 SUMMARY:Rest"], more: more) { house in
            #expect(house.at(8 * 3600 + 1).hub.state(of: "calendar.plan") == "on")
            try write(bins + ["DTSTART;VALUE=DATE:20260305 SUMMARY:Rest"])
            let sent = house.at(100 * 3600).hub.sent.filter { $0.topic == "out" }
            #expect(sent.map { "\(Int($0.time.seconds) / 3600) \($0.payload)" } == ["2 Paper", "2 Glass", "50 Rest"])
            #expect(house.hub.state(of: "calendar.plan") == "off")
        }
    }

    @Test(arguments: [
        ("Cleaning!", "valid"), ("No_cleaning_today", "without an event ahead"), ("*", "without an event ahead"),
    ])
    func aPinNeedsTheWholeTitle(title: String, verdict: String) throws {
        try inHouse(["DTSTART:20260302T150000Z DURATION:PT9H SUMMARY:\(title)"]) { house in
            let pin = try house.hubd("pin", "add", "Ann", "--calendar", "plan", "--event", "cleaning")
            #expect(pin["now"].string == verdict)
        }
    }

    @Test(arguments: [
        ("ORGANIZER;CN=me@example.org:mailto:eve@example.org", "eve@example.org"),
        ("ORGANIZER:MAILTO:Me@example.org", nil), ("ORGANIZER:mailto:work@example.org", nil),
        ("ORGANIZER:mailto:agency@example.org", nil),
    ])
    func anOutsidersInvitationOpensNoPin(line: String, outsider: String?) throws {
        let owners = ["X-WR-CALNAME:me@example.org", #"X-OWNER;CN="Me":mailto:work@example.org"#]
        try write(["DTSTART:20260302T150000Z DURATION:PT9H SUMMARY:Cleaning \(line)"], head: owners)
        defer { try? FileManager.default.removeItem(at: file) }
        let house = try House(with: "calendar: {plan: {file: \(file.path), organizers: [Agency@example.org]}}")
        let pin = try house.hubd("pin", "add", "Ann", "--ask", "--calendar", "plan", typing: "58203917")
        let refusal = outsider.map { "only invited by \($0), who is not among its calendar's organizers" }
        #expect(pin["now"].string == refusal ?? "valid")
        let reply = house.pin(#"{"pin":"58203917","command":"OPEN"}"#)
        #expect(reply["ok"] == .bool(outsider == nil) && !reply.text.contains("@"))
    }

    private static let exchange = "Microsoft Exchange Server 2010"
    private static let export = "-//Microsoft Corporation//Outlook 16.0 MIMEDIR//EN"
    private static let busyException =
        "END:VEVENT BEGIN:VEVENT UID:a RECURRENCE-ID:20260302T150000Z DTSTART:20260302T140000Z DURATION:PT9H "
        + "X-MICROSOFT-CDO-BUSYSTATUS:BUSY"

    @Test(arguments: [
        (exchange, "TENTATIVE", false), (exchange, "FREE", false), (exchange, "WORKINGELSEWHERE", false),
        (exchange, "BUSY", true), (exchange, "OOF", true), (exchange, "free", false), (exchange, "busy", true),
        (export, "FREE", true), (export, "TENTATIVE", false), (export, "BUSY", true),
        (exchange, "FREE \(busyException)", false), (exchange, "BUSY \(busyException)", true),
    ])
    func whatOutlookMayHaveLeftUnansweredOpensNoPin(maker: String, status: String, counts: Bool) throws {
        let event = "UID:a DTSTART:20260302T150000Z DURATION:PT9H RRULE:FREQ=DAILY X-MICROSOFT-CDO-BUSYSTATUS:\(status)"
        try write([event], head: ["PRODID:\(maker)"])
        defer { try? FileManager.default.removeItem(at: file) }
        let house = try House(with: "calendar: {plan: {file: \(file.path)}}")
        let pin = try house.hubd("pin", "add", "Ann", "--ask", "--calendar", "plan", typing: "58203917")
        #expect(pin["now"].string?.hasSuffix(counts ? "valid" : "does not show as busy") == true)
        #expect(house.pin(#"{"pin":"58203917","command":"OPEN"}"#)["ok"] == .bool(counts))
    }

    @Test func aPinHoldsOnlyDuringItsOwnBooking() throws {
        let bookings = [
            "DTSTART:20260302T170000Z DURATION:PT1H SUMMARY:Anna",
            "DTSTART:20260302T190000Z DURATION:PT9H SUMMARY:Stay_(ann)",
        ]
        try inHouse(bookings) { house in
            try house.hubd("pin", "add", "Ann", "--ask", "--calendar", "plan", "--event", "*Ann*", typing: "58203917")
            func verdict(at hour: Double) throws -> String? {
                try house.at(hour * 3600).hubd("pin", "list")["pins"].array?[0]["now"].string
            }
            #expect(try [0, 1.5, 3.5].map(verdict) == ["outside its hours", "outside its hours", "valid"])
            try FileManager.default.removeItem(at: file)
            #expect(try verdict(at: 4) == "without its calendar")
            #expect(house.pin(#"{"pin":"58203917","command":"OPEN"}"#)["ok"] == false)
        }
    }
}
