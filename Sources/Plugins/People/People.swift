import FoundationEssentials
import HubCore
import Sealing
import Signals

/// A person, whose phone runs OwnTracks.
package final class People: Plugin {
    package static let key = "people"

    private static let oldest: TimeInterval = 24 * 3600
    private static let furthestAhead: TimeInterval = 5 * 60

    package init(_ config: Config, hub: Context) {
        let topic = config.value("owntracks", .topic)
        let app = OwnTracks(key: config.optional("key", .text.secret))
        if !topic.isEmpty { config.claim(phone: topic, key: "owntracks") }
        if topic.hasSuffix("/") { config.fault("owntracks", "it ends in a slash", fix: "Remove the slash") }

        for filter in [topic, "\(topic)/event", "\(topic)/beacon"] {
            hub.subscribe(filter) { message in
                guard let report = try app.report(from: message.payload, isRetained: message.isRetained) else { return }
                let age = hub.now.date.timeIntervalSince(report.time)
                guard age >= -Self.furthestAhead else {
                    throw Failure("its time is in the future. Check the clocks of the phone and the hub")
                }
                guard age <= Self.oldest else { throw Failure("it is over a day old") }
                hub.emit(report, about: config.name)
            }
        }
        hub.on(LocationRequest.self, about: config.name) { _ in
            hub.publishConfirmed("\(topic)/cmd", app.locationRequest(nonce: hub.randomBytes(SecretBox.nonceLength)))
        }
        followFences(config.names(under: "geofence"), person: hub.declare(.person), hub: hub)
    }

    private func followFences(_ fences: [String], person: Entity, hub: Context) {
        let isInside = hub.stored("inside", default: [String: Bool]())
        func state() -> String {
            if isInside.value[FenceReport.home] == true, fences.contains(FenceReport.home) { return FenceReport.home }
            if let fence = fences.first(where: { isInside.value[$0] == true }) { return fence }
            return isInside.value[FenceReport.home] == false ? "not_home" : "unknown"
        }
        func showZones() {
            person.attributes["in_zones"] = .array(fences.filter { isInside.value[$0] == true }.map { "zone.\($0)" })
        }
        person.state = state()
        showZones()
        person.pretend = { place throws(Failure) in
            guard (fences + ["not_home"]).contains(place) else {
                throw Failure("it is not_home or the name of a fence")
            }
            for fence in fences.sorted(by: { $0 == place ? 0 : 1 }) {
                let side = FenceReport(
                    isInside: fence == place, distance: nil, isDriving: false, time: hub.now.date, isRetained: false)
                hub.emit(side, about: "\(fence)/\(person.id.name)")
            }
        }
        hub.addStatus(to: "people") { ["name": .string(person.id.name), "place": .string(person.state)] }
        for fence in fences {
            hub.on(FenceReport.self, about: "\(fence)/\(person.id.name)") { report in
                isInside.value[fence] = report.isInside
                showZones()
                let new = state()
                guard exchange(&person.state, with: new) != new, new != "unknown" else { return }
                hub.log("\(person.id.name) is \(new == "not_home" ? "away" : "at \(new)").")
            }
        }
    }
}
