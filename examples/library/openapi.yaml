openapi: 3.0.3
info: {title: Library, version: "1"}
paths:
  /books:
    get:
      summary: List books
      responses:
        "200": {description: All books}
    post:
      summary: Create a book
      security: [{basic: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string, minLength: 1}
                copies: {type: integer, minimum: 0}
      responses:
        "201":
          description: The new book
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Book"}
        "422": {description: The book is not valid}
  /books/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      summary: Get a book
      responses:
        "200":
          description: The book
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Book"}
        "404": {description: No such book}
    delete:
      summary: Delete a book
      security: [{basic: []}]
      responses:
        "200": {description: The book that was deleted}
  /members:
    get:
      summary: List members
      security: [{basic: []}]
      responses:
        "200": {description: The names of all members}
        "403": {description: The caller is no admin}
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
  schemas:
    Book:
      type: object
      required: [id, title, copies]
      properties:
        id: {type: integer}
        title: {type: string}
        copies: {type: integer, minimum: 0}
