// The syntax of Shoal. No decision needs more than three tokens, and most need one, which keeps a cold parse fast.
// Most keywords are names too: frontend/syntax/keywords.cpp settles which is meant before the parser runs.
grammar Shoal;

file: items+=item* EOF;

item
  : IMPORT path=STRING ';'
  | DATA name=NAME ':' declared=type ('=' value=expression)? ';'
  | LET name=NAME (':' declared=type)? (op='=' | op='~') value=expression ';'
  | TYPE name=NAME variables=generics? '=' '|'? variants+=variant ('|' variants+=variant)* ';'
  | DISTRIBUTION name=NAME variables=generics? list=parameters '->' declared=type '{' methods+=function* '}'
  | MODEL body=block
  | defined=function
  ;

function
  : ('@' attributes+=NAME)*
    ( op=EXTERN FN name=NAME list=parameters ('->' result=type (SIZE length=expression)?)? ';'
    | op=MEM? FN name=NAME variables=generics? list=parameters ('->' result=type)? body=block
    )
  ;

generics: '<' names+=NAME (',' names+=NAME)* ','? '>';
variant: head=type list=parameters?;
parameters: '(' (items+=parameter (',' items+=parameter)* ','?)? ')';
parameter: name=NAME ':' declared=type;

type
  : FN '(' list=types? ')' ('->' inner=type)?
  | ( name=NAME ('<' list=types '>')?
    | '[' inner=type ']'
    | '(' list=types? ')'
    | '{' fields+=parameter (',' fields+=parameter)* ','? '}'
    ) marks+=('?' | '??')*
  ;
types: items+=type (',' items+=type)* ','?;

block: '{' items+=statement* '}';

statement
  : (LET | VAR) target=pattern (':' declared=type)? ('=' value=expression | drawn=draw) ';'
  | OBSERVE value=expression ('~' second=expression)? ';'
  | FACTOR value=expression ';'
  | TRACK name=NAME '=' value=expression ';'
  | ASSERT list=expressions ';'
  | PASSERT value=expression ',' second=expression ',' third=expression ';'
  | RETURN value=expression? ';'
  | (RESAMPLE | BREAK | CONTINUE) ';'
  | WHILE value=expression body=block
  | FOR target=pattern IN over=range body=block
  | MATCH value=expression '{' arms+=arm* '}'
  | choice=branch
  | body=block
  | value=expression (op=('=' | '+=' | '-=' | '*=' | '/=') second=expression | drawn=draw)? ';'
  ;

draw: '~' from=expression (VIA proposal=expression)?;
range: low=expression (op=('..' | '..=') high=expression)?;
arm: target=pattern '=>' body=block ','?;

branch
  : IF (LET target=pattern '=' value=expression | value=expression (IS tested=type)?) body=block
    (ELSE (chained=branch | otherwise=block))?
  ;

pattern
  : name=NAME (open='(' list=patterns? ')')?
  | '(' list=patterns ')'
  | '{' fields+=fieldPattern (',' fields+=fieldPattern)* ','? '}'
  | minus='-'? literal=(INT | REAL | FRACTION)
  | literal=(STRING | TRUE | FALSE | NONE)
  ;
patterns: items+=pattern (',' items+=pattern)* ','?;
fieldPattern: name=NAME (':' value=pattern)?;

// The binary operators are listed from the loosest to the tightest. frontend/syntax/builder.cpp groups them.
expression
  : FN list=parameters ('->' result=type)? ('=>' value=expression | body=block)
  | operands+=operand
    ( operators+=('??' | '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%' | '@')
      operands+=operand
    )*
    (question='?' value=expression ':' otherwise=expression)?
  ;
expressions: items+=expression (',' items+=expression)* ','?;

operand
  : ('-' | '!') inner=operand
  | (atom=(NAME | INT | REAL | FRACTION | STRING | TRUE | FALSE | NONE) | head=compound) suffixes+=suffix*
    (caret='^' inner=operand)?
  ;

compound
  : '(' list=expressions? ')'
  | '[' (list=expressions (FOR target=pattern IN over=range (IF value=expression)?)?)? ']'
  | '{' fields+=field (',' fields+=field)* ','? '}'
  | INFER ('(' option=NAME ':' value=expression ','? ')')? body=block
  ;
field: name=NAME (':' value=expression)?;

suffix: '(' list=expressions? ')' | '[' over=range ']' | '.' name=NAME | name=FRACTION;

// Reserved words.
ASSERT: 'assert';
BREAK: 'break';
CONTINUE: 'continue';
ELSE: 'else';
FALSE: 'false';
FN: 'fn';
FOR: 'for';
IF: 'if';
IN: 'in';
LET: 'let';
MATCH: 'match';
NONE: 'none';
OBSERVE: 'observe';
RETURN: 'return';
TRUE: 'true';
VAR: 'var';
WHILE: 'while';

// Words that are keywords only in their place.
DATA: 'data';
DISTRIBUTION: 'distribution';
EXTERN: 'extern';
FACTOR: 'factor';
IMPORT: 'import';
INFER: 'infer';
IS: 'is';
MEM: 'mem';
MODEL: 'model';
PASSERT: 'passert';
RESAMPLE: 'resample';
SIZE: 'size';
TRACK: 'track';
TYPE: 'type';
VIA: 'via';

NAME: LETTER (LETTER | [0-9])*;
INT: DIGITS;
FRACTION: '.' DIGITS;  // a number, or after a value a tuple's field
REAL: DIGITS '.' DIGITS EXPONENT? | '.'? DIGITS EXPONENT;
STRING: '"' STRING_TEXT '"';

OPEN_PAREN: '(';
CLOSE_PAREN: ')';
OPEN_BRACKET: '[';
CLOSE_BRACKET: ']';
OPEN_BRACE: '{';
CLOSE_BRACE: '}';
SEMICOLON: ';';
COLON: ':';
COMMA: ',';
DOT: '.';
TILDE: '~';
ASSIGN: '=';
ADD_ASSIGN: '+=';
SUBTRACT_ASSIGN: '-=';
MULTIPLY_ASSIGN: '*=';
DIVIDE_ASSIGN: '/=';

SPACE: [ \t\r\n\f]+ -> skip;
LINE_COMMENT: '//' ~[\n]* -> skip;
COMMENT: '/*' COMMENT_TEXT '*'+ '/' -> skip;

// Faults, which are reported before the parser runs.
UNCLOSED_STRING: '"' STRING_TEXT;
UNCLOSED_COMMENT: '/*' COMMENT_TEXT '*'*;
STRAY: .;

// All of Unicode but its blocks of spaces, punctuation and symbols. The exact class \p{L} costs 4 ms at every start.
fragment LETTER
  : [a-zA-Z_\u00AA\u00B5\u00BA\u00C0-\u00D6\u00D8-\u00F6\u00F8-\u167F\u1681-\u1FFF\u2070-\u209F\u2100-\u218F]
  | [\u2C00-\u2DFF\u3005-\u3007\u3021-\uD7FF\uF900-\uFDFF\uFE70-\uFEFC\uFF10-\uFF19\uFF21-\uFF3A\uFF41-\uFF5A]
  | [\u2E2F\uFF66-\uFFDC\u{10000}-\u{1EFFF}\u{20000}-\u{3FFFF}]
  ;
fragment DIGITS: [0-9] ('_'? [0-9])*;
fragment EXPONENT: [eE] [+-]? [0-9]+;
fragment STRING_TEXT: (~["\\\r\n] | '\\' ~[\r\n])*;
fragment COMMENT_TEXT: (~'*' | '*'+ ~[*/])*;
