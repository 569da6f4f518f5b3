import FoundationEssentials
import HubCore
import Signals

/// A board of who is in, for an office or a workshop.
package final class CheckIn: Plugin {
    package static let key = "check_in"
    package static let help = Help(
        "A board of who is in.",
        keys: [
            "people": "Who is on it. Everyone if left out.", "beacon": "A fixed beacon whose region counts as in.",
            "tags": "For each person who carries a tag, `PERSON: TAG`.",
        ])
    package static let layout = Layout.single

    private struct Visit: Codable, Equatable {
        let isIn: Bool
        let since: Date
    }

    package init(_ config: Config, hub: Context) {
        let person = config.reference(to: "people")
        let people = config.has("people") ? Set(config.list("people", person)).sorted() : config.names(under: "people")
        if people.isEmpty { config.fault(nil, "there is nobody to check in", fix: "Add someone under people") }
        func beacon(_ section: Config, _ key: String, isFixed: Bool) -> String? {
            guard let name = section.optional(key, config.reference(to: "beacon")), !name.isEmpty else { return nil }
            if (config.node(at: "beacon", name, "heard_by")?.text != nil) != isFixed {
                section.fault(
                    key, isFixed ? "this is a tag, which tells of one person" : "this beacon is fixed, not carried",
                    fix: isFixed ? "Put it under tags, as PERSON: TAG" : "Put it under beacon")
            }
            return name
        }
        let (fixed, tags) = (beacon(config, "beacon", isFixed: true), config.section("tags"))
        for name in people {
            Self.follow(
                name, beacons: [fixed.map { "\($0)/\(name)" }, beacon(tags, name, isFixed: false)].compactMap(\.self),
                hub: hub)
        }
    }

    private static func follow(_ person: String, beacons: [String], hub: Context) {
        let entity = hub.declare(.binarySensor, "\(person)_checked_in")
        entity.deviceClass = "occupancy"
        let visit: Stored<Visit?> = hub.stored(person, default: nil)
        let newest = hub.stored("\(person).newest", default: Date(timeIntervalSince1970: 0))
        func show() {
            entity.attributes = ["person": .string(person), "since": JSON(visit.value?.since.rfc3339)]
            entity.state = visit.value?.isIn == true ? "on" : "off"
        }
        func check(isIn: Bool, at time: Date, via: String) {
            // A report that was held up on the phone must not undo a later call.
            guard time >= newest.value else { return }
            newest.value = time
            guard isIn != visit.value?.isIn ?? false else { return }
            visit.value = Visit(isIn: isIn, since: time)
            show()
            let action = isIn ? "in" : "out"
            let details: [String: JSON] = ["action": .string(action), "via": .string(via), "at": .string(time.rfc3339)]
            entity.record("check_in", "\(person) checked \(action).", by: person, details: details)
        }
        show()
        for subject in beacons {
            let wasHeard = hub.stored("\(person).\(subject)", default: false)
            hub.on(BeaconReport.self, about: subject) { report in
                // A tag that is still absent after a restart has not left.
                guard report.source != .memory, report.presence != .unknown,
                    exchange(&wasHeard.value, with: report.presence == .heard) != (report.presence == .heard)
                        || report.source == .phone
                else { return }
                check(isIn: report.presence == .heard, at: report.time, via: "beacon")
            }
        }
        for (route, isIn) in [("checkin", true), ("checkout", false)] {
            hub.on(WebCall.self, about: "\(route)/\(person)") { call in
                check(isIn: isIn, at: hub.now.date, via: "web")
                call.reply = .ok
            }
        }
    }
}
