import HubCore
import Services
import Signals

/// A person, whose phone runs OwnTracks or who has another tracker.
public final class People: Plugin {
    public static let key = "people"
    public static let help = Help(
        "A person, and their phone or other tracker.",
        keys: [
            "name": "Their name on dashboards.",
            "owntracks": "The phone's base topic over MQTT, `owntracks/USER/DEVICE`. Give this, `password` or `mqtt`.",
            "password": "The phone's password over HTTP, of 16 characters or more.",
            "key": "The app's encryption key. Once it is set, plain messages are refused.",
            "mqtt": "The topic of another tracker, or its settings.",
            "topic": "Where the tracker says the person's place.", "home": "Its words for home, in place of `home`.",
            "away":
                "Words that mean away, although they name a fence or say `unknown`. Any other place means away anyway.",
        ])

    public static var commands: [Subcommand] { [PhoneSetup.command] }
    public static var extensions: [any Extension] {
        [
            SignalKind(PhoneReport.self), SignalKind(PlaceLost.self), SignalKind(LocationRequest.self),
            BrokerRole(Phone.role, isPersonal: true), BridgeShare(Phone.share, isUsual: true, isKept: true),
            Editable(key, noun: "person", isPrivate: true),
        ]
    }

    public init(_ config: Config, hub: Context) {
        guard config.checkSizeOfHousehold(hub: hub) else { return }
        var fences = hub.services.instances(of: "geofence")
        if config.has("mqtt") {
            if !fences.contains(FenceReport.home) { fences.append(FenceReport.home) }
            followTracker(config, fences: fences, hub: hub)
        }
        Phone.listen(config, hub: hub)
        let person = hub.declare(.person)
        person.title = config.optional("name", .line)
        followFences(fences, person: person, hub: hub)
    }

    /// Takes the person's place from a tracker that someone else runs.
    private func followTracker(_ config: Config, fences: [String], hub: Context) {
        if config.has("owntracks") { config.fault("mqtt", "it would contradict owntracks", fix: "Keep one") }
        let tracker = config.isScalar("mqtt") ? nil : config.section("mqtt")
        let topic = tracker?.value("topic", .topic) ?? config.value("mqtt", .topic)
        func words(_ key: String, _ usual: [String]) -> [String] {
            tracker?.has(key) == true ? tracker?.list(key, Self.word) ?? [] : usual
        }
        let home = words("home", [FenceReport.home])
        let away = words("away", [])
        hub.services.provide(PlacesOnlyTracker(person: config.name))
        hub.claims.claim(topic: topic)
        hub.claims.keepPrivate(matching: topic)
        hub.broker.subscribe(topic) { message in
            let word = message.text.trimmed.lowercased()
            guard !away.contains(word) else {
                return Self.move(config.name, to: nil, fences: fences, isRetained: message.isRetained, hub: hub)
            }
            guard !["none", "unknown", "unavailable"].contains(word) else {
                return hub.signals.emit(PlaceLost(), about: config.name)
            }
            guard !word.hasPrefix("{") else {
                throw Failure("it is JSON and no name of a place, so the place is unknown")
            }
            // A tracker names the place that someone is in, so with no name or another they are in none of the fences.
            let place = home.contains(word) ? FenceReport.home : fences.first { $0 == word || $0 == word.slug }
            Self.move(config.name, to: place, fences: fences, isRetained: message.isRetained, hub: hub)
        } ifUnreadable: { _ in
            hub.signals.emit(PlaceLost(), about: config.name)
        }
    }

    /// A tracker's word, which may be empty.
    private static var word: Format<String> { Format(example: "a word", placeholder: "") { $0.trimmed.lowercased() } }

    private static func move(_ person: String, to place: String?, fences: [String], isRetained: Bool, hub: Context) {
        // The new place is reported first, so that the person is not away for an instant in between.
        for fence in fences.sorted(by: { $0 == place ? 0 : 1 }) {
            let side = FenceReport(
                isInside: fence == place, distance: nil, isDriving: false, time: hub.now.date, isRetained: isRetained)
            hub.signals.emit(side, about: "\(fence)/\(person)")
        }
    }

    private func followFences(_ fences: [String], person: Entity, hub: Context) {
        let isInside = hub.stored("inside", default: [String: Bool]())
        func state() -> String {
            if isInside.value[FenceReport.home] == true, fences.contains(FenceReport.home) { return FenceReport.home }
            if let fence = fences.first(where: { isInside.value[$0] == true }) {
                return hub.services.all(Place.self).first { $0.name == fence }?.state ?? fence
            }
            return isInside.value[FenceReport.home] == false ? "not_home" : "unknown"
        }
        func showZones() {
            person.attributes["in_zones"] = .array(fences.filter { isInside.value[$0] == true }.map { "zone.\($0)" })
        }
        hub.onceAllDeclared { person.state = state() }
        showZones()
        person.onPretend = { state throws(Failure) in
            let place = hub.services.all(Place.self).first { $0.state == state }?.name ?? state
            guard (fences + ["not_home"]).contains(place) else {
                throw Failure("it is not_home or the name of a fence")
            }
            Self.move(person.id.name, to: place, fences: fences, isRetained: false, hub: hub)
        }
        hub.status.addRow(to: "people") { ["name": .string(person.id.name), "place": .string(person.state)] }
        hub.signals.on(PlaceLost.self, about: person.id.name) { _ in
            isInside.value = [:]
            person.state = state()
            showZones()
        }
        for fence in fences {
            hub.signals.on(FenceReport.self, about: "\(fence)/\(person.id.name)") { report in
                isInside.value[fence] = report.isInside
                showZones()
                let new = state()
                guard exchange(&person.state, with: new) != new, new != "unknown" else { return }
                hub.log("\(person.id.name) is \(new == "not_home" ? "away" : "at \(new)").")
            }
        }
    }
}
