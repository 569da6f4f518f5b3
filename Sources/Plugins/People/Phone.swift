import FoundationEssentials
import HubCore
import Sealing
import Signals

/// One person's OwnTracks app, over MQTT or HTTP.
final class Phone {
    private static let oldest: TimeInterval = 24 * 3600
    private static let furthestAhead: TimeInterval = 5 * 60
    private static let mostMisdated = 16
    /// It is never locked out, since that would let a stranger stop arrivals, so it must be too long to guess.
    private static let shortestPassword = 16

    private let person: String
    private let app: OwnTracks
    private let hub: Context
    private var askedAt: Duration?
    private var lastFix: Date?
    private lazy var clockTimer = hub.timer()
    private var waitingForClock: [PhoneReport] = []
    private var misdated: [PhoneReport] = []

    private init(person: String, app: OwnTracks, hub: Context) {
        (self.person, self.app, self.hub) = (person, app, hub)
    }

    static func listen(_ config: Config, hub: Context) {
        let (topic, key) = (config.optional("owntracks", .topic), config.optional("key", .text.secret))
        let password = config.optional("password", Self.password)
        if password == nil, !config.has("mqtt") {
            config.require("owntracks", example: "owntracks/\(config.name)/phone")
        }
        if password != nil, config.node(at: "web") == nil {
            config.fault(
                "password", "it is for the hub's web server, which is off", fix: "Add the key web, or remove this")
        }
        guard !config.has("mqtt") else { return }
        let phone = Phone(person: config.name, app: OwnTracks(key: key), hub: hub)
        hub.onClockStep { hub.later(about: config.name, phone.reconsider) }
        hub.on(WebCall.self, about: "owntracks/\(config.name)", phone.answer)
        hub.on(LocationRequest.self, about: config.name) { _ in
            phone.askedAt = hub.now.uptime
            if let topic { hub.publishConfirmed("\(topic)/cmd", phone.sealed(OwnTracks.locationRequest)) }
        }
        let setup = PhoneSetup(config: config, topic: topic, key: key, password: password, hub: hub)
        hub.onControl("phone", named: config.name, setup.answer)
        guard let topic, !topic.isEmpty else { return }
        config.claim(phone: topic, key: "owntracks")
        if topic.hasSuffix("/") { config.fault("owntracks", "it ends in a slash", fix: "Remove the slash") }
        for filter in [topic, "\(topic)/event", "\(topic)/beacon"] {
            hub.subscribe(filter) { try phone.take($0.payload, isRetained: $0.isRetained) }
        }
    }

    private func take(_ payload: [UInt8], isRetained: Bool) throws {
        guard let report = try app.report(from: payload, isRetained: isRetained) else { return }
        if case .beacon = report.content, hub.awaitsTimeServer {
            waitingForClock = waitingForClock.suffix(Self.mostMisdated - 1) + [report]
            return waitForClock()
        }
        try takeOrKeep(report)
    }

    /// By a clock that stood still through a power cut, an `enter` from hours ago would look fresh.
    private func waitForClock() {
        guard !hub.awaitsTimeServer else { return clockTimer.start(after: .seconds(1), waitForClock) }
        for report in exchange(&waitingForClock, with: []) { try? takeOrKeep(report) }
    }

    private func takeOrKeep(_ report: PhoneReport) throws {
        do { try take(report) } catch {
            misdated = misdated.suffix(Self.mostMisdated - 1) + [report]
            throw error
        }
    }

    /// It may be the hub's clock that was wrong. Had the hub missed a homecoming, the rule would stay ready.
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
        hub.emit(report, about: person)
    }

    /// Even a bad message is accepted, or Android would send it again and again and hold up the good ones.
    private func answer(_ call: WebCall) {
        do { try take(call.body, isRetained: false) } catch {
            hub.complain("Dropped a message from \(person)'s phone: \(error).")
        }
        let isAsked = exchange(&askedAt, with: nil).map { hub.now.uptime < $0 + RangeReport.approach } ?? false
        call.reply = .accepted(isAsked ? sealed([OwnTracks.locationRequest]) : "[]")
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
            return text
        }.secret
    }
}
