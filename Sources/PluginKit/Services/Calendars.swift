import FoundationEssentials
import HubCore

/// One occurrence of an event. An all-day event runs from local midnight to local midnight.
public struct CalendarEvent: Hashable, Sendable {
    public enum Outsider: Hashable, Sendable {
        case organizer(String)
        /// The calendar names no organiser, and shows the event as it would an unanswered invitation.
        case suspected
    }

    public let start: Date
    public let end: Date
    public let isAllDay: Bool
    public let summary: String
    public let description: String?
    public let location: String?
    /// Who has put the event into the calendar by an invitation, unless it is the calendar's owner or one of its
    /// `organizers`. Anyone can send an invitation, so such an event must let nobody in.
    public var outsider: Outsider?

    public init(start: Date, end: Date, isAllDay: Bool, summary: String, description: String?, location: String?) {
        (self.start, self.end, self.isAllDay) = (start, end, isAllDay)
        (self.summary, self.description, self.location) = (summary, description, location)
    }

    /// The event as Home Assistant gives it to automations.
    public var members: [String: JSON] {
        func text(_ date: Date) -> JSON { .string(isAllDay ? LocalTime.text(date, format: "%F") : LocalTime.iso(date)) }
        return [
            "start": text(start), "end": text(end), "summary": .string(summary), "description": JSON(description),
            "location": JSON(location),
        ].filter { $0.value != .null }
    }
}

/// The events of all calendars, for the triggers and the PINs that follow them.
public final class Calendars {
    public static let domain = EntityID.Domain(word: "calendar")

    /// Each calendar's events, by their starts. A calendar that is unavailable has no entry.
    public var events: [EntityID: [CalendarEvent]] = [:] { didSet { for handler in onChange.values { handler() } } }
    public var onChange: [ObjectIdentifier: () -> Void] = [:]

    public static func shared(in hub: Context) -> Calendars { hub.services.shared("calendars") { _ in Calendars() } }
}
