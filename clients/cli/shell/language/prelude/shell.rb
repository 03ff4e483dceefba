# The calls into C, and what a statement's end reports. rg-interpreter.c defines Shell.invoke and its kin.

class SystemExit < Exception
  attr_accessor :status

  def success? = status == 0
end

class Interrupt < Exception; end

# mruby raises this where Ruby would go on with a big integer, so a plain `rescue` must not hide it.
Object.remove_const :RangeError
class RangeError < Exception; end

class Exception
  attr_accessor :__word, :__of_command, :__ends_script
end

module Shell
  MAX_DEPTH = 32

  # Functions of HBase's shell that this one lacks. Any other unknown function fails there too.
  MISSING = %w[
    abort_ add_ append_ balance_ binding catalogjanitor_ clean clear_ clone_ close_ compact decommission_ delete_ describe_
    disable_ enable_ flush_ fork get_ hbase hbck_ irb_ is_in_ java_ list_ locate_ modify_ move_ normalize processlist
    putc readline recommission_ refresh_ regioninfo remove_ rename_ restore_ rit set_ show_ spawn stop_ table_help
    tools trace transit_ trap unassign update_ wal_ zk_dump debug exec hlog_ autoload pp_ conf connection admin
  ].freeze

  class << self
    attr_accessor :main, :stop

    # What C can read: no symbols, and no objects but its own.
    def plain(value, depth = 0)
      case value
      when Integer then Bignum.fits?(value.to_s) ? value : value.to_s
      when String, Float, nil, true, false, Native then value
      when Array, Hash
        return 'ENV' if value.equal?(@environment)
        unsupported(RangeError, "arguments can nest at most #{MAX_DEPTH} deep") if depth > MAX_DEPTH
        return value.map { |item| plain(item, depth + 1) } if value.is_a?(Array)
        value.keys.each_with_object({}) { |key, copy| copy[plain(key, depth + 1)] = plain(value[key], depth + 1) }
      when Regexp then value.source
      else value.respond_to?(:__plain) ? value.__plain : value.to_s
      end
    end

    def call(name, *args) = send_to(nil, name, args)

    # Yields if there is no such method.
    def send_to(receiver, name, args, has_block = false)
      raise @stop if @stop
      reply = invoke(name, receiver, plain(args), has_block)
      return reply[0] if reply.size == 1
      return yield if reply.empty?
      error = Object.const_get(reply[0]).new(reply[1])
      error.__word = name
      error.__of_command = !receiver.is_a?(String) && Commands.method_defined?(name)
      stop_at(error) if error.is_a?(NotImplementedError)
      raise error
    end

    # With a block, `scan` and `get` give it each row, and count them.
    def command(receiver, name, args, block, &missing)
      tick
      result = send_to(receiver, name, args, !block.nil?, &missing)
      return result unless block
      begin
        count = 0
        while (rows = result.fetch)
          rows.each do |row|
            values = {}
            row['cells'].each { |cell| values[cell['column']] ||= cell['value'] }
            block.call(*[row['row'], values, row['cells']].first(block.lambda? ? block.arity.abs : 3))
            count += 1
          end
          tick
        end
        count
      ensure
        invoke('close', result, [], false)
      end
    end

    def tick
      raise @stop if @stop
      may_go_on? || @is_describing || call('__check') || true
    end

    # For what HBase's shell may be able to run. Even if the script rescues it, nothing more runs.
    def stop_at(error)
      error.__ends_script = true
      raise @stop = error
    end

    def unsupported(type, message) = stop_at(type.new(message))

    def refuse_name(type, message, word, names, is_global)
      nearest = call('__suggest', word, names, is_global)
      error = type.new(nearest ? "#{message}; did you mean #{nearest}?" : message)
      error.__word = word
      yield(nearest) ? stop_at(error) : raise(error)
    end

    def refuse_function(name, args)
      bare = "undefined local variable or method `#{name}' (text needs quotes)"
      type, message = args.empty? ? [NameError, bare] : [NoMethodError, "undefined method `#{name}'"]
      refuse_name(type, message, name, args.empty? ? variables : [], true) do
        MISSING.any? { |start| name.start_with?(start) } || name.end_with?('?', '_switch', '_enabled')
      end
    end

    # Only the class is named, as the value may be a secret.
    def refuse_method(receiver, name)
      shown = receiver.nil? || receiver.is_a?(Module) || receiver.is_a?(Native) ? receiver.inspect : "a #{receiver.class}"
      names = (receiver.methods - (receiver.is_a?(Native) ? [] : Object.instance_methods)).map(&:to_s).reject { |known| known.start_with?('_') }
      refuse_name(NoMethodError, "undefined method `#{name}' for #{shown}", name, names, false) { !receiver.nil? }
    end

    def constant(name)
      return environment if name == 'ENV'
      return name if name == name.upcase && call('__known?', name)
      Java.simple(name) || refuse_name(NameError, "uninitialized constant #{name}", name, [], true) do |nearest|
        nearest.nil? || name != name.upcase
      end
    end

    def environment
      @environment ||= call('__environment').tap do |variables|
        def variables.inspect = 'ENV'
        def variables._inspect(*) = 'ENV'
        def variables.to_s = 'ENV'
        def variables.to_h = {}.merge(self)
      end
    end

    def finish(value)
      raise @stop if @stop
      value.nil? ? nil : value.inspect
    end

    # The position is that of the innermost frame in the running statement, whose code has the name `file`.
    def describe(error, file)
      error = @stop || error
      @stop = nil
      @is_describing = true
      frames = error.backtrace || []
      frame = frames.find { |text| text.start_with?("#{file}:") }
      message = error.is_a?(NoMemoryError) ? "a script's values can take at most 1024 MiB" : error.message.to_s
      message = 'the result does not fit an integer of 64 bits' if message.start_with?('integer overflow')
      message = 'stack level too deep' if error.is_a?(SystemStackError)
      message = '`break` is outside any loop' if message == 'unexpected break'
      {
        'class' => error.class.to_s, 'message' => message, 'line' => frame ? frame.split(':')[1].to_i : 1,
        'word' => (error.__word || (error.is_a?(ZeroDivisionError) ? '/' : frames[0].to_s.split(':in ')[1])).to_s,
        'of_command' => !!error.__of_command, 'ends_script' => ends_script?(error, message),
        'status' => error.is_a?(SystemExit) ? error.status || 0 : nil
      }
    ensure
      @is_describing = false
    end

    # mruby's own methods take fewer kinds of arguments than Ruby's.
    def ends_script?(error, message)
      return true if error.__ends_script
      return false if error.__of_command
      case error
      when RangeError, NoMemoryError, SystemStackError, ScriptError, FiberError then true
      when TypeError then error.__word != '+'
      else error.is_a?(ArgumentError) && message.include?('wrong number')
      end
    end
  end

  # A table, a filter or another object of C.
  class Native
    def inspect = Shell.call('__inspect', self)
    def to_s = inspect
    def ==(other) = other.is_a?(Native) && inspect == other.inspect

    def method_missing(name, *args, &block)
      Shell.command(self, Java.camel_case(name), args, block) { Shell.refuse_method(self, name.to_s) }
    end
  end
end

Shell.main = self

class Module
  def const_missing(name)
    Object.const_set(name, Shell.constant(name.to_s))
  end
end

# These are real methods, as mruby 3.1 drops a braceless hash on its way to method_missing.
module Shell::Commands
  Shell.call('__commands').each do |name|
    define_method(name) do |*args, &block|
      Shell.refuse_method(self, name) unless equal?(Shell.main) || is_a?(Shell::Native)
      Shell.command(equal?(Shell.main) ? nil : self, name, args, block) { Shell.refuse_method(self, name) }
    end
  end
end

class Object
  include Shell::Commands

  def method_missing(name, *args)
    equal?(Shell.main) ? Shell.refuse_function(name.to_s, args) : Shell.refuse_method(self, name.to_s)
  end
end
