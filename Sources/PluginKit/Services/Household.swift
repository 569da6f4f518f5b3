import Glibc
import HubCore

// What the built-in plugins tell each other of their settings, through `hub.services`.

/// A fence of the geofence plugin.
public struct Place {
    private static let earthRadius = 6_371_000.0

    public let name: String
    public let latitude: Double
    public let longitude: Double
    /// The fence's radius, in metres.
    public let radius: Double
    /// The fence's name for people.
    public var title: String

    /// The state of someone who is inside.
    public var state: String { name == "home" ? name : title }

    public init(name: String, latitude: Double, longitude: Double, radius: Double) {
        self.name = name
        title = name
        self.latitude = latitude
        self.longitude = longitude
        self.radius = radius
    }

    /// The fence `home`, if there is one. Ask only after all plugins are made.
    public static func home(in hub: Context) -> Place? { hub.services.all(Place.self).first { $0.name == "home" } }

    /// Returns the metres from the fence's centre to a point along the surface, by the haversine formula.
    public func distance(toLatitude latitude: Double, longitude: Double) -> Double {
        func radians(_ degrees: Double) -> Double { degrees * .pi / 180 }
        let north = sin(radians(latitude - self.latitude) / 2)
        let east = sin(radians(longitude - self.longitude) / 2)
        let chord = north * north + cos(radians(latitude)) * cos(radians(self.latitude)) * east * east
        return 2 * Self.earthRadius * asin(min(1, chord.squareRoot()))
    }
}

/// A beacon of the beacon plugin.
public struct KnownBeacon {
    public let name: String
    /// Whether the beacon is fixed at the house, where phones hear it. Otherwise it is a tag that someone carries.
    public let isFixed: Bool
    /// An iBeacon's UUID in upper case, and then its major and its minor as far as they are set.
    public let region: [String]
    /// A tag counts as heard for this long after its last sighting.
    public var awayAfter = Duration.zero

    public init(name: String, isFixed: Bool, region: [String]) {
        self.name = name
        self.isFixed = isFixed
        self.region = region
    }
}

/// An arrival rule judges how this person comes home, so their phone should report often on the approach.
public struct WatchedApproach {
    public let person: String

    public init(person: String) { self.person = person }
}

/// This person's tracker only names places, and so tells neither a distance nor a speed.
public struct PlacesOnlyTracker {
    public let person: String

    public init(person: String) { self.person = person }
}

/// A notifier that sends an Open button when an arrival is in doubt.
public struct ArrivalAsker {
    /// The person whose notifier it is, or nil if it is the household's.
    public let person: String?

    public init(person: String?) { self.person = person }
}

/// While this entity is `on`, the door does not close by itself.
public struct KeepsDoorOpen {
    public let door: String
    public let entity: EntityID

    public init(door: String, entity: EntityID) {
        self.door = door
        self.entity = entity
    }
}

/// A door with no sensor that shows it to be closed.
public struct UnsensedClosing {
    public let door: String

    public init(door: String) { self.door = door }
}

/// A door sensor that sees the open door from above. It sees it over a part of its travel, late, and never at the floor.
public struct OverheadSensor {
    public let entity: EntityID
    public let measuredBy: EntityID

    public init(_ entity: EntityID, measuredBy: EntityID) {
        self.entity = entity
        self.measuredBy = measuredBy
    }
}

/// An entity with no real device behind it, on which no real door may rely.
public struct SimulatedPart {
    public let entity: EntityID

    public init(_ entity: EntityID) { self.entity = entity }

    /// Whether the entity is simulated. Ask only after all plugins are made.
    public static func includes(_ entity: EntityID, in hub: Context) -> Bool {
        hub.services.shared("simulated parts", Index.init).entities.contains(entity)
    }

    private final class Index {
        let entities: Set<EntityID>

        init(hub: Context) { entities = Set(hub.services.all(SimulatedPart.self).map(\.entity)) }
    }
}

extension Config {
    /// Each person is followed at each fence and each beacon, so the work grows with their product.
    private static let mostPairs = 10_000

    /// Returns false, with a fault, if there are too many pairs of a person and a fence or beacon.
    public func checkSizeOfHousehold(hub: Context) -> Bool {
        func count(_ key: String) -> Int { hub.services.instances(of: key).count }
        guard count("people") * (count("geofence") + count("beacon")) > Self.mostPairs else { return true }
        reject(nil, "people times fences and beacons make over \(Self.mostPairs) pairs", fix: "Remove some")
        return false
    }
}
