import FoundationEssentials
import HubCore
import Sealing
import Services
import Signals

/// One person's OwnTracks app, over MQTT or HTTP.
final class Phone {
    /// The name of a phone's role at the broker, and the name of its topics on the bridge.
    static let (role, share) = ("phone", "phones")

    private static let oldest: TimeInterval = 24 * 3600
    private static let furthestAhead: TimeInterval = 5 * 60
    private static let mostMisdated = 16
    /// A phone is spared the shared lockout, since that would let a stranger stop arrivals, so its password must be too
    /// long to guess.
    private static let shortestPassword = 16

    private let person: String
    private let app: OwnTracks
    private let hub: Context
    private var askedAt: Duration?
    private var lastFix: Date?
    private lazy var clockTimer = hub.timer()
    private var waitingForClock: [(report: PhoneReport, cameAt: Duration)] = []
    private var misdated: [PhoneReport] = []

    private var pace: Pace?
    /// The latest order to change mode. Over HTTP it waits for the phone's next message.
    private var changeOfMode: JSON?

    private init(person: String, app: OwnTracks, topic: String?, hub: Context) {
        self.person = person
        self.app = app
        self.hub = hub
        pace = Pace(person: person, hub: hub) { [unowned self] command in
            changeOfMode = command
            if let topic { hub.broker.publishConfirmed("\(topic)/cmd", sealed(command)) }
        }
    }

    static func listen(_ config: Config, hub: Context) {
        let topic = config.optional("owntracks", .topic)
        let key = config.optional("key", .text.secret)
        let password = config.optional("password", Self.password)
        if password == nil, !config.has("mqtt") {
            config.require("owntracks", example: "owntracks/\(config.name)/phone")
        }
        if let password {
            hub.services.provide(PersonalLogin(person: config.name, password: password))
            hub.onceAllDeclared {
                guard hub.services.all(WebAddress.self).isEmpty else { return }
                config.fault(
                    "password", "it is for the hub's web server, which is off", fix: "Add the key web, or remove this")
            }
        }
        guard !config.has("mqtt") else { return }
        let phone = Phone(person: config.name, app: OwnTracks(key: key), topic: topic, hub: hub)
        hub.clock.onStep { hub.later(about: config.name, phone.reconsider) }
        hub.signals.on(LocationRequest.self, about: config.name) { _ in
            phone.askedAt = hub.now.uptime
            if let topic { hub.broker.publishConfirmed("\(topic)/cmd", phone.sealed(OwnTracks.locationRequest)) }
        }
        let setup = PhoneSetup(person: config.name, topic: topic, key: key, password: password, hub: hub)
        hub.commandLine.answer("phone", named: config.name) { try setup.answer($0) }
        hub.services.shared("phones", PhoneRoutes.init).phones[config.name] = (phone, setup)
        guard let topic, !topic.isEmpty else { return }
        config.claim("the phone at \(topic)", key: "owntracks")
        claimTopics(below: topic, for: config.name, hub: hub)
        if topic.hasSuffix("/") { config.fault("owntracks", "it ends in a slash", fix: "Remove the slash") }
        for filter in [topic, "\(topic)/event", "\(topic)/beacon"] {
            hub.subscribe(filter) { try phone.take($0.payload, isRetained: $0.isRetained) }
        }
    }

    private static func claimTopics(below topic: String, for person: String, hub: Context) {
        hub.claims.keepPrivate(matching: "\(topic)/#")
        hub.accounts.grant(.readwrite, on: "\(topic)/#", to: role, of: person)
        for (suffix, flow) in [("", BrokerAccounts.Flow.in), ("/event", .in), ("/cmd", .out)] {
            hub.claims.claim(topic: topic + suffix)
            hub.accounts.share(topic + suffix, flow, as: share)
        }
    }

    private func take(_ payload: [UInt8], isRetained: Bool) throws {
        guard !payload.isEmpty else { return }
        let message = try app.read(payload)
        guard var report = try app.report(from: message, isRetained: isRetained) else { return }
        report.sentAt = report.sentAt.map { min($0, hub.now.date) }
        if !isRetained { pace?.follow(message, age: hub.now.date.timeIntervalSince(report.time)) }
        if case .beacon = report.content, hub.clock.awaitsTimeServer {
            waitingForClock = waitingForClock.suffix(Self.mostMisdated - 1) + [(report, hub.now.uptime)]
            return waitForClock()
        }
        try takeOrKeep(report)
    }

    /// By a clock that stood still through a power cut, an `enter` from hours ago would look fresh.
    private func waitForClock() {
        guard !hub.clock.awaitsTimeServer else { return clockTimer.start(after: .seconds(1), waitForClock) }
        for (var report, cameAt) in exchange(&waitingForClock, with: []) {
            // The event is at least as old as its wait, even if the clock is still behind.
            report.time = min(report.time, hub.now.date(atUptime: cameAt))
            try? takeOrKeep(report)
        }
    }

    private func takeOrKeep(_ report: PhoneReport) throws {
        do { try take(report) } catch {
            misdated = misdated.suffix(Self.mostMisdated - 1) + [report]
            throw error
        }
    }

    /// Tries the misdated reports again, since it may be the hub's clock that was wrong. Had the hub missed a
    /// homecoming, the rule would stay ready.
    private func reconsider() {
        hub.cause.isOldNews = true
        for report in exchange(&misdated, with: []) {
            let old = PhoneReport(report.content, time: report.time, isRetained: true)
            if (try? take(old)) == nil { misdated.append(report) }
        }
    }

    private func take(_ report: PhoneReport) throws {
        let age = hub.now.date.timeIntervalSince(report.time)
        guard age >= -Self.furthestAhead else {
            throw Failure("its time is in the future. Check the clocks of the phone and the hub")
        }
        // A resting Android phone pings with the same fix for days.
        if report.isPing, age > Self.oldest || report.time == lastFix { return }
        guard age <= Self.oldest else { throw Failure("it is over a day old") }
        if case .position = report.content { lastFix = report.time }
        hub.signals.emit(report, about: person)
    }

    /// Returns the commands for the phone. Even a bad message is accepted, or Android would send it again and again and hold up the good ones.
    func answer(_ body: [UInt8]) -> String {
        do { try take(body, isRetained: false) } catch {
            hub.complain("Dropped a message from \(person)'s phone: \(error).")
        }
        let isAsked = exchange(&askedAt, with: nil).map { hub.now.uptime < $0 + RangeReport.approach } ?? false
        let commands = [isAsked ? OwnTracks.locationRequest : nil, exchange(&changeOfMode, with: nil)].compactMap(
            \.self)
        return commands.isEmpty ? "[]" : sealed(.array(commands))
    }

    private func sealed(_ command: JSON) -> String {
        app.text(of: command, nonce: hub.randomBytes(SecretBox.nonceLength))
    }

    private static var password: Format<String> {
        Format(example: "!secret phone_password", placeholder: "") { text throws(BadValue) in
            guard text.count >= shortestPassword else {
                throw BadValue(
                    "is under \(shortestPassword) characters", fix: "Use a long random one; nobody has to type it")
            }
            // The iPhone's app cannot send other letters, and Android's sends them in Latin-1.
            guard text.utf8.allSatisfy({ $0 < 0x80 }) else {
                throw BadValue("has a letter that OwnTracks cannot send", fix: "Use only ASCII, without accents")
            }
            return text
        }.secret
    }
}
