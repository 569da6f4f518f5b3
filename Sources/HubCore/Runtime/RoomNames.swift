/// Gives each room one name, however the configuration, devices and logins spell it.
final class RoomNames {
    /// The most spellings that are remembered, since devices can announce any number of rooms.
    private static let mostSpellings = 50_000

    private var byKey: [String: String] = [:]
    private var bySpelling: [String: String] = [:]

    init(_ provided: [Area]) {
        for area in provided { byKey[Area.key(of: area.id)] = area.name }
        for area in provided { byKey[Area.key(of: area.name)] = area.name }
        for area in provided { bySpelling[area.name] = area.name }
    }

    /// Returns a room's name. For a room that the configuration does not have, the first spelling counts.
    subscript(spelling: String) -> String {
        if let known = bySpelling[spelling] { return known }
        guard bySpelling.count < Self.mostSpellings else { return spelling }
        let key = Area.key(of: spelling)
        let name = byKey[key] ?? spelling
        byKey[key] = name
        bySpelling[spelling] = name
        return name
    }
}
