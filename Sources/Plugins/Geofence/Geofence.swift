import FoundationEssentials
import HubCore
import Services
import Signals

/// Turns phones' reports into inside and outside, for one fence.
public final class Geofence: Plugin {
    public static let key = "geofence"
    public static let help = Help(
        "A circle on the map. The one named home is the house.",
        keys: [
            "name": "What people call it. Except at home, it is the state of whoever is inside.",
            "latitude": "Of the centre, in decimal degrees.", "longitude": "Of the centre, in decimal degrees.",
            "radius": "From the centre to the fence.", "max_accuracy": "A vaguer position says nothing.",
        ])
    public static var extensions: [any Extension] {
        [
            SignalKind(FenceReport.self), DomainDescriptor(zone, "A fence. Its state is the number of people inside."),
            Editable(key, noun: "place"),
        ]
    }

    private static let zone = EntityID.Domain(word: "zone")

    public init(_ config: Config, hub: Context) {
        guard config.checkSizeOfHousehold(hub: hub) else { return }
        let fence = Fence(
            name: config.name,
            latitude: config.value("latitude", .number(-90...90)),
            longitude: config.value("longitude", .number(-180...180)),
            radius: config.value("radius", .length(1...100_000), default: 100),
            maxAccuracy: config.value("max_accuracy", .length(1...100_000), default: 200))
        var place = fence.place
        place.title = config.optional("name", .line) ?? place.name
        hub.services.provide(place)
        if ["not_home", "unknown", "unavailable"].contains(where: [place.name, place.state].contains) {
            config.fault(nil, "this name already has a meaning as a person's state", fix: "Choose another")
        }
        if config.name == "home" { hub.services.provide(Self.route(showing: fence)) }

        let fences = hub.services.instances(of: Self.key)
        for person in hub.services.instances(of: "people") {
            // The newest time reaches the disk with the next change of side, which is all that an older position could
            // undo.
            let newest = hub.stored("newest.\(person)", default: Date(timeIntervalSince1970: 0))
            var order = ReportOrder(newest: newest.value)
            hub.signals.on(PhoneReport.self, about: person) { report in
                guard fence.takes(report, fences: fences) else { return }
                let side = order.take(report, side: fence.judge(report))
                newest.setLazily(order.newest)
                if let side { hub.signals.emit(side, about: "\(fence.name)/\(person)") }
            }
        }
        let zone = hub.declare(Self.zone)
        zone.title = "People at \(place.title)"
        hub.onceAllDeclared { Self.count(hub.entities.all.filter { $0.id.domain == .person }, in: zone, hub: hub) }
    }

    /// The page's form for home starts from the present circle.
    private static func route(showing fence: Fence) -> WebRoute {
        WebRoute("GET", "/api/home", for: .master) { _ in
            let circle = ["latitude": fence.latitude, "longitude": fence.longitude, "radius": fence.radius]
            return WebResponse(.ok(circle.mapValues(JSON.number)))
        }
    }

    /// The state is the number of people inside.
    private static func count(_ people: [Entity], in zone: Entity, hub: Context) {
        func update() {
            let inside = people.filter { $0.attributes["in_zones"]?.array?.contains("\(zone.id)") == true }
            zone.attributes["persons"] = .array(inside.map { "\($0.id)" })
            // Someone whose phone has not spoken may be at home.
            zone.state = inside.isEmpty && people.contains { !$0.snapshot.isKnown } ? "unknown" : "\(inside.count)"
        }
        hub.onStart(update)
        for person in people {
            person.observe { change in
                hub.cause.isOldNews = !change.isNews
                update()
            }
        }
    }
}
