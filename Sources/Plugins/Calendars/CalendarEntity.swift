import FoundationEssentials
import HTTPClient
import HubCore
import Services
import Templates

/// A calendar from a file or an address. It is on during an event, and shows that one or the next.
public final class CalendarEntity: ReplaceablePlugin {
    public static let key = "calendar"
    public static let help = Help(
        "A calendar in the iCalendar format.",
        keys: [
            "name": "Its name on dashboards.", "file": "Its file, from the configuration's folder. Give this or `url`.",
            "url": "Its address, which may start with `webcal://`.", "username": "For Basic or Digest authentication.",
            "password": "For the same.", "verify_ssl": "`false` takes any certificate.",
            "scan_interval": "How often it is read. 15 minutes if left out.",
            "organizers": "The addresses of those whose invitations count for PINs, besides the calendar's owner.",
        ])

    public static var extensions: [any Extension] {
        [DomainDescriptor(Calendars.domain, "A calendar, which is on during an event.", states: ["on", "off"])]
    }

    /// How far back and ahead the events are worked out.
    static let reach: (back: TimeInterval, ahead: TimeInterval) = (366 * 86400, 731 * 86400)

    private let hub: Context
    private let entity: Entity
    private let timer: HubTimer
    private let calendars: Calendars

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        calendars = .shared(in: hub)
        entity = hub.declare(Calendars.domain)
        entity.title = config.optional("name", .line)
        entity.isFromClock = true
        let read = Self.reader(config, hub: hub)
        let poller = Poller<[CalendarEvent]>(
            hub: hub, every: config.period("scan_interval", atLeast: .seconds(60)) ?? .seconds(900)
        ) {
            let now = hub.now.date
            return { () throws(Failure) in
                let file = try read(now, now - Self.reach.back - 86400..<now + Self.reach.ahead + 86400)
                return Fetched(file.value.events, problem: file.problem ?? file.value.problem)
            }
        } then: { [self] events in
            // An event that appears in the middle of its time has not just begun.
            hub.cause.isDoubtful = true
            calendars.events[entity.id] = events
            show()
        }
        Refreshers.shared(in: hub).add(entity, poller.poll)
        entity.onRemove { [calendars, id = entity.id] in calendars.events[id] = nil }
        hub.clock.onStep(poller.poll)
        _ = hub.services.shared("calendar questions", CalendarQuestions.init)
    }

    private static func reader(_ config: Config, hub: Context)
        -> @Sendable (_ now: Date, Range<Date>) throws(Failure) -> Fetched<ICalFile>
    {
        if config.has("file") == config.has("url") {
            config.fault(nil, "it needs either file or url", fix: "Write one like file: bins.ics")
        }
        let address = Format(example: "https://example.org/bins.ics", placeholder: "") { text throws(BadValue) in
            try Format.webAddress(example: "").parse(text.hasPrefix("webcal://") ? "https" + text.dropFirst(6) : text)
        }
        let url = config.optional("url", address.secret) ?? ""
        var request = HTTPRequest("GET", url)
        let password = config.optional("password", .text.secret)
        request.login = config.optional("username", .line).map { ($0, password ?? "") }
        request.checksCertificate = config.value("verify_ssl", .flag, default: true)
        (request.followsRedirects, request.mostAnswerBytes, request.timeout) = (true, ICalFile.mostBytes, .seconds(60))
        // Google organises a calendar's own events under the calendar's id, which is a level of its address.
        let levels = url.replacing("%40", with: "@").topicLevels + [request.login?.0 ?? ""]
        let organizers = config.list("organizers", .line) + levels.filter { $0.includes("@") }
        guard config.has("file") else {
            let copy = KeptCopy(for: config, hub: hub, lifetime: .seconds(86400))
            return { [request] now, window throws(Failure) in
                try copy.fetch(request, at: now) { bytes throws(Failure) in
                    try ICalFile(bytes, in: window, organizers: organizers)
                }
            }
        }
        let path = config.path("file", default: "")
        if !FileManager.default.isReadableFile(atPath: path) {
            config.note("file", "\(path) cannot be read", fix: "Put it there, beside the configuration")
        }
        return { _, window throws(Failure) in
            let facts = try? FileManager.default.attributesOfItem(
                atPath: URL(filePath: path).resolvingSymlinksInPath().path)
            guard facts?[.size] as? UInt64 ?? 0 <= ICalFile.mostBytes else { throw Failure("\(path) is over 16 MiB") }
            guard facts?[.type] as? FileAttributeType == .typeRegular,
                let content = try? Data(contentsOf: URL(filePath: path))
            else { throw Failure("\(path) cannot be read") }
            return Fetched(try ICalFile(Array(content), in: window, organizers: organizers))
        }
    }

    private func show() {
        hub.clock.relyOnTimeOfDay()
        let now = hub.now.date
        let events = calendars.events[entity.id]
        let shown = events?.first { $0.end > now }
        entity.attributes =
            shown.map { event in
                [
                    "message": .string(event.summary), "all_day": .bool(event.isAllDay),
                    "start_time": .string(LocalTime.text(event.start)), "end_time": .string(LocalTime.text(event.end)),
                    "location": .string(event.location ?? ""), "description": .string(event.description ?? ""),
                ]
            } ?? [:]
        entity.state = events == nil ? "unavailable" : shown.map { $0.start <= now } == true ? "on" : "off"
        let next = shown.map { ($0.start > now ? $0.start : $0.end).timeIntervalSince(now) }
        timer.start(at: next.map { hub.now.uptime + .seconds($0 + 0.0005) }, show)
    }
}
